# Mixes a scene from desktop sounds that Debian ships, and that no shipped model has heard.
DEMO := $(BUILD)/demo
DEMO_SOUNDS ?= /usr/share/sounds/freedesktop/stereo
DEMO_MIX := --seed 4 --prefix demo- --events 4,4 --empty 0 --overlap 0 --bursts 0 --reshape 0 \
	--pitch 0 --speed 1 --eq 0 --snr 20,30 --peak -6,-6 --clean 0 --clipping 0

.PHONY: demo
DEMO_PATH := $(PATH)
demo: export PATH = $(BIN_PATH):$(DEMO_PATH)
demo: $(FILTERS) ## mix a short scene, print its events and plot them
	@[[ -d $(DEMO_SOUNDS) ]] || \
		{ echo 'missing packages; on Debian: apt-get install sound-theme-freedesktop' >&2; exit 1; }
	@rm -rf $(DEMO) && mkdir -p $(DEMO)/bank/foreground/{Speech,Alarm_bell_ringing}
	@cp $(DEMO_SOUNDS)/audio-channel-*.oga $(DEMO)/bank/foreground/Speech
	@cp $(DEMO_SOUNDS)/{alarm-clock-elapsed,phone-incoming-call}.oga \
		$(DEMO)/bank/foreground/Alarm_bell_ringing
	@soundscape-mix -n 1 $(DEMO_MIX) -o $(DEMO)/scene $(DEMO)/bank
	@wav2mel $(DEMO)/scene | tee $(DEMO)/scene.mel | crnn-fwd -m mpr.bin | \
		tee $(DEMO)/scene.post | thresh-events
	@posterior-plot -r $(DEMO)/scene/strong.tsv -n mpr.bin -o $(DEMO)/scene.svg \
		$(DEMO)/scene.mel $(DEMO)/scene.post
	@echo 'The audio is in $(DEMO)/scene, and the plot is $(DEMO)/scene.svg' >&2
