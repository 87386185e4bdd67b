# The checks that need Python: oracles and benchmarks in tests/peers. Without PYTHON, they install
# the peers into a virtual environment under build/.
VENV := $(BUILD)/venv
PYTHON ?= $(VENV)/bin/python
PEERS := $(if $(filter $(VENV)/%,$(PYTHON)),$(VENV)/installed)
PEER_PYTHON = SEDPIPE_BIN=$(call quote,$(abspath $(BIN))) PYTHONDONTWRITEBYTECODE=1 $(PYTHON)

$(VENV)/installed: $(ROOT)/tests/peers/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

$(BUILD)/tests/crnn-train-scaling: $(BUILD)/obj/filters/crnn-train.o \
		$(BUILD)/obj/tests/peers/scaling.o $(PROCESS) $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -Wl,--wrap=pool_run,--wrap=trainer_step $^ $(LIBRARIES) -o $@

.PHONY: bench test-peers
bench: $(FILTERS) $(BUILD)/tests/crnn-train-scaling $(PEERS) ## time the filters beside their peers [ROWS=regex QUICK=1 CORES=n]
	@$(PEER_PYTHON) $(ROOT)/tests/peers/harness.py $(if $(QUICK),--quick) \
		$(if $(CORES),--cores $(CORES)) $(call quote,$(value ROWS))

test-peers: $(FILTERS) $(PEERS) ## check our results against the official Python tools
	$(PEER_PYTHON) -m pytest -q -p no:cacheprovider $(ROOT)/tests/peers
