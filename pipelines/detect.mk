# Events for a whole folder, in shards that Make runs side by side; see sedpipe-make(7).
# The names of users' files and folders are kept from Make, which would read them as syntax.
unexport IN OUT

# Under -j on one machine, the shards already fill the cores.
detect_threads = $(or $(THREADS),$(if $(LAUNCHER),,$(if $(filter -j%,$(MAKEFLAGS)),1)))
detect_step = $(foreach name,IN OUT FORCE MODEL SHARD_FILES MEL_OPTIONS FWD_OPTIONS SMOOTH_OPTIONS \
	EVENT_OPTIONS,$(name)=$(call quote,$(value $(name)))) THREADS=$(detect_threads) \
	PATH=$(call quote,$(BIN_PATH)):$$PATH bash $(call ours,pipelines/detect.sh)
# Make runs a line that calls Make even under -n.
detect_dry = $(if $(findstring n,$(firstword -$(MAKEFLAGS))),:)

.PHONY: detect
detect: $(FILTERS) ## write the events of all recordings below IN=folder into OUT=folder
	@$(detect_dry) $(detect_step) all $(MAKE) --no-print-directory -f $(call quote,$(FIRST_MAKEFILE))

detect-shard-%:
	@$(call launch,$(detect_step) run $*)
