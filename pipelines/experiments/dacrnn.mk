# Hao et al. 2022: a model per seed, their ensemble, and what each part adds.
DACRNN := $(WORK)/dacrnn
TEMPERATURE ?= 2

# What a variant adds to the paper's options, for crnn-train, crnn-fwd or posterior-smooth.
train_unweighted := --domain-weighted no
train_no-discriminator := --domain-weight 0
train_no-tag-consistency := --tag-consistency 0
forward_no-temperature := --temperature 1
forward_attention-pooling := --pooling attention
smooth_no-median := --median 0
smooth_tag-gate := --tag-gate 0.5
TRAINED_VARIANTS := single unweighted no-discriminator no-tag-consistency
VARIANTS_OF_DACRNN := $(TRAINED_VARIANTS) no-temperature attention-pooling no-median tag-gate
# Pooling makes the tags, and leaves the frames as they are.
DACRNN_FORWARD := --temperature $(TEMPERATURE) --pooling linear-softmax

# $(call dacrnn_scores,RUN,VARIANT,MODELS). Thresholds are tuned after the model's own smoothing.
define dacrnn_scores
$(foreach set,tune $(TEST_SETS_dacrnn),$(call posteriors,$(1),dacrnn,$(set),$(3), \
	$(DACRNN_FORWARD) $(forward_$(2))))
$(call step,$(1)/settings.tsv,$(1)/tune.post $(LABELS)/tune.tsv, \
	posterior-smooth --profile median $(smooth_$(2)) $(1)/tune.post | \
	posterior-tune --allow-missing -r $(LABELS)/tune.tsv --method none --metric collar_f1)
$(foreach set,$(TEST_SETS_dacrnn), \
	$(call step,$(1)/$(set).tsv,$(1)/settings.tsv $(1)/$(set).post $(LABELS)/$(set).tsv, \
		posterior-smooth --profile median $(smooth_$(2)) $(1)/$(set).post | \
		posterior-smooth --settings $(1)/settings.tsv | $(call score,$(set)); \
		posterior-smooth --whole $(1)/$(set).post | $(call score,$(set)) | \
		sed -n 's/^psds2\b/&_whole/p'))
endef

dacrnn_model = $(DACRNN)/$(or $(filter $(1),$(TRAINED_VARIANTS)),single)/$(2)/model.bin
$(strip $(foreach seed,$(SEEDS), \
	$(foreach variant,$(TRAINED_VARIANTS),$(call training,$(DACRNN)/$(variant)/$(seed),dacrnn,$(RECIPES)/dacrnn.recipe,--seed $(seed) $(train_$(variant)))) \
	$(foreach variant,$(VARIANTS_OF_DACRNN),$(call dacrnn_scores,$(DACRNN)/$(variant)/$(seed),$(variant),$(call dacrnn_model,$(variant),$(seed))))) \
	$(call dacrnn_scores,$(DACRNN)/ensemble,ensemble,$(foreach seed,$(SEEDS),$(call dacrnn_model,single,$(seed)))))

# $(call seed_scores,VARIANT)
seed_scores = $(foreach set,$(TEST_SETS_dacrnn),$(SEEDS:%=$(1)/$(set)=$(DACRNN)/$(1)/%/$(set).tsv))
psds_figures := -f psds1 -f psds2 -f psds2_whole
$(call table,$(DACRNN)/table1.tsv,$(call seed_scores,single),--per-class \
	$(addprefix -f collar_,f1 precision recall error_rate deletions insertions))
$(call table,$(DACRNN)/table2.tsv,$(call seed_scores,single) \
	$(foreach set,$(TEST_SETS_dacrnn),ensemble/$(set)=$(DACRNN)/ensemble/$(set).tsv),$(psds_figures))
$(call table,$(DACRNN)/ablation.tsv,$(foreach variant,$(VARIANTS_OF_DACRNN), \
	$(call seed_scores,$(variant))),-f collar_f1 $(psds_figures))

experiment-dacrnn: $(FEATURES)/dacrnn/clips.tsv $(DACRNN)/table1.tsv $(DACRNN)/table2.tsv
	@$(foreach file,$^,$(call show,$(file));)

experiment-ablation: $(DACRNN)/ablation.tsv
	@$(call show,$<)
