# Trials of the weights that the papers leave to tuning. They are scored on the tuning clips alone.
WEIGHTS := $(WORK)/weights
WEIGHT_SEEDS ?= 1
WEIGHTS_bce-mpr ?= 0 10 30 100
WEIGHTS_tbfl-mpr ?= 0 10 30 100
WEIGHTS_bce-tcl ?= 0 0.01 0.1 1
WEIGHTS_tbfl-tcl ?= 0 1 10 100
WEIGHTS_domain-weight ?= 0 0.03 0.1 0.3
WEIGHTS_tag-consistency ?= 0 1 3 10

# $(call trial,RUN,PRESET,RECIPE,TRAINING OPTIONS,CRNN-FWD'S OPTIONS)
trial = $(call training,$(1),$(2),$(RECIPES)/$(3).recipe,$(4)) \
	$(call posteriors,$(1),$(2),tune,$(1)/model.bin,$(5)) \
	$(call step,$(1)/scores.tsv,$(1)/tune.post $(LABELS)/tune.tsv, \
		posterior-smooth $(1)/tune.post | $(call score,tune); $(call geometry,$(1),$(2),tune))
# $(call each_trial,NAMES,MACRO), which may use $(name), $(weight), $(seed) and $(trial_folder).
trial_folder = $(WEIGHTS)/$(name)/$(weight)/$(seed)
each_trial = $(foreach name,$(1),$(foreach weight,$(WEIGHTS_$(name)),$(foreach seed,$(WEIGHT_SEEDS),$($(2)))))

REGULARISED := $(filter %-mpr %-tcl,$(SYSTEMS))
DACRNN_WEIGHTS := domain-weight tag-consistency
regularised_trial = $(call trial,$(trial_folder),dcase,$(name),--seed $(seed) --reg-weight $(weight))
dacrnn_trial = $(call trial,$(trial_folder),dacrnn,dacrnn,--seed $(seed) --$(name) $(weight),$(DACRNN_FORWARD))
$(strip $(call each_trial,$(REGULARISED),regularised_trial) $(call each_trial,$(DACRNN_WEIGHTS),dacrnn_trial))

trial_scores = $(name)/$(weight)=$(trial_folder)/scores.tsv
mpr_trials := $(call each_trial,$(REGULARISED),trial_scores)
weight_figures := -f psds1 -f psds2 -f angle_onset -f angle_offset -f norm_onset -f norm_background
$(call table,$(WEIGHTS)/mpr.tsv,$(mpr_trials),$(weight_figures))
$(call table,$(WEIGHTS)/mpr.svg,$(mpr_trials),--svg $(weight_figures))
$(call table,$(WEIGHTS)/dacrnn.tsv,$(call each_trial,$(DACRNN_WEIGHTS),trial_scores),-f psds1 -f psds2)

experiment-weights: $(WEIGHTS)/mpr.tsv $(WEIGHTS)/mpr.svg
experiment-dacrnn-weights: $(WEIGHTS)/dacrnn.tsv
experiment-weights experiment-dacrnn-weights:
	@$(call show,$<)
