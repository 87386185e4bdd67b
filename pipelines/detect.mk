# Events for a whole folder, in shards that Make runs side by side; see sedpipe-make(7).
# The names of users' files and folders are kept from Make, which would read them as syntax.
unexport IN OUT

# Under -j on one machine, the shards already fill the cores.
detect_threads = $(or $(THREADS),$(if $(LAUNCHER),,$(if $(filter -j%,$(MAKEFLAGS)),1)))
detect_step = $(foreach name,IN OUT MODEL SHARD_FILES MEL_OPTIONS FWD_OPTIONS SMOOTH_OPTIONS \
	EVENT_OPTIONS,$(name)=$(call quote,$(value $(name)))) THREADS=$(detect_threads) \
	PATH=$(call quote,$(abspath $(BIN))):$$PATH bash $(ROOT)/pipelines/detect.sh

.PHONY: detect
detect: $(FILTERS) ## write the events of all recordings below IN=folder into OUT=folder
	@$(detect_step) plan
	@$(detect_step) pending | sed 's/^/detect-shard-/' | \
		xargs -r $(MAKE) --no-print-directory -f $(firstword $(MAKEFILE_LIST))
	@$(detect_step) merge

detect-shard-%:
	@$(call launch,$(detect_step) run $*)
