# A run is a folder with a model, and with its posteriors and scores on each set.
RECIPES := $(ROOT)/pipelines/recipes
SEEDS ?= 1 2 3
SCORE_OPTIONS ?= --thresholds 50

training_inputs = $(foreach set,$(call TRAINING_SETS,$(1)) tune, \
	$(FEATURES)/$(1)/$(set).mel $(call labels_of,$(1),$(set)))
training_options = --allow-missing --clip-events -s $(call labels_of,$(1),synthetic) -w $(LABELS)/weak.tsv \
	$(if $(REAL_$(1)),--real-strong $(LABELS)/real.tsv) \
	--valid $(FEATURES)/$(1)/tune.mel --valid-strong $(LABELS)/tune.tsv \
	$(if $(STEPS),--steps $(STEPS)) $(if $(BATCH),--batch $(BATCH)) $(value TRAIN_OPTIONS)

# A recipe's settings, after the files that it is read from. Make reads its rules only once the
# filters are built, as it first brings this empty file up to date.
recipe_settings = $(call quote,$(BIN_PATH)/crnn-train) --print-recipe -c $(call quote,$(1)) 2>/dev/null
ifneq ($(FILTERS),)
-include $(BUILD)/found/filters.mk
$(BUILD)/found/filters.mk: $(BIN)/crnn-train
	@mkdir -p $(@D) && touch $@
endif

# $(call training,RUN,PRESET,RECIPE,OPTIONS)
training = $(call resumable,$(1),$(call training_inputs,$(2)),: $(firstword \
	$(shell $(call recipe_settings,$(3)) | cksum)); crnn-train -c $(call quote,$(3)) \
	$(call training_options,$(2)) $(4) --checkpoint $(1)/checkpoint --log $(1)/log.tsv \
	--curves $(1)/curves.svg -o - $(patsubst %,$(FEATURES)/$(2)/%.mel,$(call TRAINING_SETS,$(2))))

# $(call posteriors,RUN,PRESET,SET,MODELS,OPTIONS)
posteriors = $(call step,$(1)/$(3).post,$(4) $(FEATURES)/$(2)/$(3).mel,crnn-fwd $(4:%=-m %) $(5) \
	$(FEATURES)/$(2)/$(3).mel)
# $(call score,SET) is the last stage of a pipeline.
score = psds-score --per-class --allow-missing -r $(LABELS)/$(1).tsv $(value SCORE_OPTIONS)

# $(call geometry,RUN,PRESET,SET) prints the embedding's norms and angles as further scores.
geometry = crnn-fwd -m $(1)/model.bin --emit embedding $(FEATURES)/$(2)/$(3).mel | frames2txt | \
	awk -f $(call ours,pipelines/experiments/geometry.awk) $(LABELS)/$(3).tsv -

recipe := $(or $(value RECIPE),$(RECIPES)/bce-mpr.recipe)
recipe := $(if $(call exists,$(recipe)),$(recipe),$(RECIPES)/$(recipe).recipe)
ifeq ($(call exists,$(recipe)),)
$(error RECIPE is neither a file nor one of: $(basename $(filter %.recipe,$(shell ls $(call quote,$(RECIPES))))))
endif
PRESET ?= $(if $(findstring /dacrnn.recipe,$(shell $(call recipe_settings,$(recipe)))),dacrnn,dcase)
TRAINED := $(WORK)/train/model.bin
$(call training,$(WORK)/train,$(PRESET),$(recipe),$(if $(SEED),--seed $(SEED)))

train: $(TRAINED) $(FEATURES)/$(PRESET)/clips.tsv
	@$(call show,$(FEATURES)/$(PRESET)/clips.tsv)
	@echo the model is $(TRAINED)

# A model that an earlier `make train` left is taken as it is, whatever options made it.
being_trained := $(if $(value MODEL),,$(if $(filter train,$(MAKECMDGOALS)),$(TRAINED)))
model := $(call quote,$(or $(value MODEL),$(being_trained),$(wildcard $(TRAINED)),mpr.bin))
model_watch := $(if $(being_trained),,$(call watch,$(model) $(call ours,models) "$$SEDPIPE_MODELS"))
EVALUATION := $(WORK)/evaluate
$(call step,$(EVALUATION)/test.post,$(being_trained) $(FEATURES)/$(PRESET)/test.list,$(model_watch) \
	wav2mel -m $(model) --skip-empty --list $(FEATURES)/$(PRESET)/test.list | crnn-fwd -m $(model))
$(call step,$(EVALUATION)/scores.tsv,$(EVALUATION)/test.post $(LABELS)/test.tsv, \
	posterior-smooth $(EVALUATION)/test.post | $(call score,test) --roc $(EVALUATION)/roc.svg)

evaluate: $(EVALUATION)/scores.tsv
	@echo the model is $(model)
	@grep -E '^(psds[12]|[a-z]+_f1|clips|missing_clips|hours)\s' $<
	@echo '($<)'
