# Park et al. 2022: six systems, each with several seeds.
SYSTEMS ?= bce bce-tcl bce-mpr tbfl tbfl-tcl tbfl-mpr
TUNE_OPTIONS ?= --overall --metric collar_f1
RESAMPLES ?= 1000
MPR := $(WORK)/mpr
BASELINE := $(firstword $(SYSTEMS))

# $(call mpr_run,RUN,SYSTEM,SEED)
define mpr_run
$(call training,$(1),dcase,$(RECIPES)/$(2).recipe,--seed $(3))
$(foreach set,tune test,$(call posteriors,$(1),dcase,$(set),$(1)/model.bin))
$(call step,$(1)/settings.tsv,$(1)/tune.post $(LABELS)/tune.tsv,rm -f $(1)/scan.tsv.part; \
	posterior-tune --allow-missing -r $(LABELS)/tune.tsv $(value TUNE_OPTIONS) \
	--scan $(1)/scan.tsv.part $(1)/tune.post; $(REPLACE) put $(1)/scan.tsv.part $(1)/scan.tsv)
$(call step,$(1)/smooth.post,$(1)/settings.tsv $(1)/test.post, \
	posterior-smooth --settings $(1)/settings.tsv $(1)/test.post)
$(call step,$(1)/scores.tsv,$(1)/smooth.post $(LABELS)/test.tsv,$(call score,test) $(1)/smooth.post)
$(call step,$(1)/versus.tsv,$(1)/smooth.post $(MPR)/$(BASELINE)/$(3)/smooth.post $(LABELS)/test.tsv, \
	$(call score,test) -b $(RESAMPLES) --versus $(MPR)/$(BASELINE)/$(3)/smooth.post $(1)/smooth.post)
endef
$(strip $(foreach system,$(SYSTEMS),$(foreach seed,$(SEEDS), \
	$(call mpr_run,$(MPR)/$(system)/$(seed),$(system),$(seed)))))

mpr_scores := $(foreach system,$(SYSTEMS),$(SEEDS:%=$(system)=$(MPR)/$(system)/%/scores.tsv))
f1_parts := -f collar_f1 -f collar_isolated_f1 -f collar_overlapping_f1
$(call table,$(MPR)/table.tsv,$(mpr_scores),$(f1_parts) -f psds1 -f psds2)
$(call table,$(MPR)/gains.tsv,$(mpr_scores),--versus $(BASELINE))
$(call table,$(MPR)/figure1.svg,$(mpr_scores),--svg)
$(call table,$(MPR)/figure2.svg,$(mpr_scores),--svg $(f1_parts))

mpr_versus := $(foreach system,$(filter-out $(BASELINE),$(SYSTEMS)), \
	$(foreach seed,$(SEEDS),$(system)/$(seed)=$(MPR)/$(system)/$(seed)/versus.tsv))
$(call table,$(MPR)/differences.tsv,$(mpr_versus),$(foreach figure,collar_f1 psds1 psds2, \
	$(addprefix -f $(figure)_,difference difference_low difference_high)))

# $(call event_plot,NAME,COLUMNS): the first seed's posteriors around an event's onset (column 2 of
# the labels) or offset (3).
first_posteriors := $(SYSTEMS:%=$(MPR)/%/$(firstword $(SEEDS))/test.post)
event_plot = $(call step,$(MPR)/$(1).svg,$(first_posteriors) $(LABELS)/test.tsv, \
	event=$$($(SETS_SH) event $(LABELS)/test.tsv $(2) <$(FEATURES)/dcase/test.list); \
	IFS=$$'\t' read -r clip class from to <<<"$$event"; \
	posterior-plot -r $(LABELS)/test.tsv --clip "$$clip" -c "$$class" --from $$from --to $$to \
	$(SYSTEMS:%=-n %) $(FEATURES)/dcase/test.mel $(first_posteriors))
$(call event_plot,figure3,2 3)
$(call event_plot,figure3-onset,2 2)
$(call event_plot,figure3-offset,3 3)

experiment: $(FEATURES)/dcase/clips.tsv $(MPR)/table.tsv \
		$(if $(strip $(mpr_versus)),$(MPR)/gains.tsv $(MPR)/differences.tsv) \
		$(patsubst %,$(MPR)/figure%.svg,1 2 3 3-onset 3-offset)
	@$(call show,$(FEATURES)/dcase/clips.tsv)
	@$(call show,$(MPR)/table.tsv)
