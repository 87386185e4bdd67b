# Training, evaluation and the two papers' experiments; see sedpipe-experiments(7).
# The rules are in experiments/, and are read only when there is data to work on.
EXPERIMENT_GOALS := train evaluate experiment experiment-weights experiment-dacrnn experiment-ablation \
	experiment-dacrnn-weights
.PHONY: $(EXPERIMENT_GOALS)
unexport DESED BANK DEV EVAL EVAL_LABELS

train: ## train RECIPE=file on DESED=folder, or on scenes mixed from BANK=folder
evaluate: ## score that model, or MODEL=file, on the test clips of DESED= or BANK=
experiment: ## the MPR paper's table and figures, from DESED= or BANK=
experiment-weights: ## score and geometry against the weight of MPR and of TCL, on the tuning clips
experiment-dacrnn: ## the DACRNN paper's two tables, from DESED= or BANK=
experiment-ablation: ## DACRNN without each of its parts, from DESED= or BANK=
experiment-dacrnn-weights: ## score against the weights of those parts, on the tuning clips

ifneq ($(filter $(EXPERIMENT_GOALS),$(MAKECMDGOALS)),)
ifeq ($(if $(value DESED),1)$(if $(value BANK),1),1)
include $(foreach part,step data train mpr dacrnn weights,$(INCLUDE_ROOT)/pipelines/experiments/$(part).mk)
else
$(error name the data with either DESED=folder or BANK=folder; see sedpipe-experiments(7))
endif
endif
