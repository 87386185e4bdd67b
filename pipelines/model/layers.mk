# `make model-layers`: short runs from scratch, scored on the dev scenes. model.mk includes this.
# The dynamic network costs as much as the plain one, and the distilled one is taught by the large one.
LAYERS := $(WORK)/layers
LAYER_SEEDS := 1 2
NETWORKS := plain dynamic large distilled
options_dynamic := --width 64 --dynamic-kernels 4
options_large := --width 192
inputs_distilled = $(LAYERS)/large/$(seed)/wide.post
options_distilled = --soft $(inputs_distilled)
short_run := -j 1 --steps 500 --batch 12,3,1 --rate 0.002

# These use $(network) and $(seed).
layer_folder = $(LAYERS)/$(network)/$(seed)
layer_run = $(call wide_run,$(layer_folder),$(seed),bank-ten,$(short_scenes), \
		$(short_run) $(options_$(network)),$(inputs_$(network))) \
	$(call step,$(layer_folder)/wide.post,$(layer_folder)/model.bin, \
		crnn-fwd -m $(layer_folder)/model.bin $(WORK)/wide.mel) \
	$(call step,$(layer_folder)/scores.tsv,$(layer_folder)/model.bin,wav2mel $(dev)/scenes | \
		crnn-fwd -m $(layer_folder)/model.bin | posterior-smooth | psds-score -r $(dev)/strong.tsv)
layer_scores := $(foreach network,$(NETWORKS),$(foreach seed,$(LAYER_SEEDS), \
	$(layer_run) $(network)=$(layer_folder)/scores.tsv))

$(call table,$(LAYERS)/table.tsv,$(strip $(layer_scores)))
model-layers: $(LAYERS)/table.tsv
	@$(call show,$<)
