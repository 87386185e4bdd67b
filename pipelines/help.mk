# Lists every target whose rule carries a "## description".
.PHONY: help
help: ## list the targets
	@awk -F ':.*## ' '/^[a-z][a-z0-9-]*:.*## / { printf "%-22s %s\n", $$1, $$2 }' \
		$(call quote,$(FIRST_MAKEFILE)) $(call ours,pipelines)/*.mk | sort
	@echo 'The variables are described in sedpipe-make(7).'
