# Runs the experiments of sedpipe-results(7), and keeps their scores in pipelines/results/.
.PHONY: results

# What lets every system learn in a few minutes; the page gives the reasons.
SHORT_TRAINING := -j 1 --precision fast --window 5 --fill-window no --scaling level --optimiser muon --rate 0.002 \
	--init-gain 3 --prior 0.1 --dropout 0.1 --norm-momentum 0.1 --warmup 0.05 --decay cosine \
	--hold-out 0 --validations 1 --select last
results_work = $(or $(WORK),$(BUILD)/experiments)
short_budget = BANK=$(call quote,$(corpus)/train) DEV=$(call quote,$(corpus)/dev) \
	WORK=$(results_work) SCENES=3000 BATCH=8,4,2 TRAIN_OPTIONS='$(SHORT_TRAINING)'

results: $(FILTERS) ## run both experiments at a small budget on CORPUS=folder
	$(MAKE) experiment $(short_budget) STEPS=1200
	$(MAKE) experiment-dacrnn experiment-ablation $(short_budget) STEPS=2000 SEEDS=1
	@export PATH=$(call quote,$(abspath $(BIN))):$$PATH; \
	$(ROOT)/pipelines/results/collect.sh $(results_work); $(ROOT)/pipelines/results/tables.sh
