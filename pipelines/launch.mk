# Sends a recipe's command to a cluster; see sedpipe-make(7). In a recipe,
#
#     $(call launch,wav2mel $(call quote,$(FOLDER)) | crnn-fwd > $@)
#
# runs it through LAUNCHER, in this folder, with the filters on PATH and with pipefail.
# Make's -j sets how many run at once. For example:
#
#     make -j50 detect IN=a OUT=b LAUNCHER='srun -n1 -c4'
#     make -j8 detect IN=a OUT=b LAUNCHER='parallel -S node1'
#
# Pipelines are also installed, so they find their own files under $(ROOT) and the filters in
# $(BIN), and they name $(FILTERS) as prerequisites to have those built. Both may hold blanks.
LAUNCHER ?=

ifneq ($(filter 3.% 4.0 4.0.% 4.1 4.1.%,$(MAKE_VERSION)),)
$(error sedpipe needs GNU Make 4.2 or later, and this is $(MAKE_VERSION))
endif

# One shell word.
quote = '$(subst ','\'',$(1))'

# One of the project's files, as a shell word.
ours = $(call quote,$(ROOT)/$(1))
BIN_PATH = $(if $(filter /%,$(firstword $(BIN))),$(BIN),$(abspath $(BIN)))

launch_script = cd $(call quote,$(CURDIR)); PATH=$(call quote,$(BIN_PATH)):$$PATH; $(1)
# GNU parallel takes the script as the argument of its one job.
launch_separator = $(if $(filter parallel,$(notdir $(LAUNCHER))),:::)
launch = $(LAUNCHER) bash -e -o pipefail -c $(launch_separator) \
	$(call quote,$(call launch_script,$(1)))
