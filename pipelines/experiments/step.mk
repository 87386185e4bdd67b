# $(call step,FILE,INPUTS,COMMAND) makes FILE from what COMMAND prints, through the launcher.
# FILE appears whole or not at all, and is made again when an input or the command has changed.
# A table that was edited since is replaced only with FORCE=1.
include $(INCLUDE_ROOT)/pipelines/launch.mk

WORK ?= $(BUILD)/experiments
ifneq ($(words $(WORK)),1)
$(error WORK must be one folder with no blank in its name)
endif

.PHONY: changed
# A record ends in no newline: GNU Make 4.3's $(file <) only sometimes removes one.
command_record = $(dir $(1)).$(notdir $(1)).command
differ = $(subst $(1),,$(2))$(subst $(2),,$(1))

is_table = $(filter %.tsv,$(1))
REPLACE = bash $(call ours,pipelines/replace.sh)

define STEP
$(1).command := $(3)
$(1): $(2) $(if $(call differ,$(3),$(file <$(call command_record,$(1)))),changed) | $(FILTERS)
	@mkdir -p $(@D)
	@echo making $@
	@$(call launch,export FORCE=$(call quote,$(FORCE)); \
		$(if $(call is_table,$@),$(REPLACE) check $@;) { $($@.command); } >$@.part; \
		$(if $(call is_table,$@),$(REPLACE) put $@.part $@; touch $@,mv $@.part $@))
	@printf %s $(call quote,$($@.command)) >$(call command_record,$@)
endef
step = $(eval $(value STEP))

# $(call resumable,RUN,INPUTS,COMMAND) makes RUN/model.bin. RUN/checkpoint outlives a kill, but not
# a change.
resumable = $(call step,$(1)/command.sh,$(2),rm -f $(1)/checkpoint; echo $(call quote,$(3))) \
	$(call step,$(1)/model.bin,$(1)/command.sh,bash $(1)/command.sh)

# $(call table,FILE,SYSTEM=SCORES ...,OPTIONS)
table = $(call step,$(1),$(foreach run,$(2),$(lastword $(subst =, ,$(run)))),score-table $(3) $(2))

# Users' paths stay out of Make's syntax: they are only ever words of a command.
exists = $(shell test -e $(call quote,$(1)) && echo yes)
# Put before a command, this makes it change with the files at or below the shell words $(1).
watch = : $(firstword $(shell find -L $(1) -type f -printf '%p %s %T@\n' 2>/dev/null | sort | cksum));

# Prints a table in columns.
show = awk -F '\t' '{ for (i = 1; i <= NF; i++) { cell[NR, i] = $$i; if (length($$i) > width[i]) width[i] = length($$i) } } \
	END { for (row = 1; row <= NR; row++) for (i = 1; i <= NF; i++) \
	printf "%-" (i < NF ? width[i] + 2 "s" : "1s\n"), cell[row, i] }' $(1); echo "($(1))"
