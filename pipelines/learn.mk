# Repeats the stored counter-examples that crnn-learn takes for everyday sounds, and for the base's
# true detections. yamnet.counter is MODEL=yamnet.bin SCENES=160.
counter_base = $(or $(value MODEL),mpr.bin)

.PHONY: counter-examples
counter-examples: $(FILTERS) ## repeat models/mpr.counter from CORPUS=folder, in build/ [MODEL=file SCENES=600]
	$(BIN)/soundscape-mix -n $(or $(SCENES),600) --seed 1 --duration 3 --events 1,1 --distractors 0,0 \
		--empty 0.25 $(call quote,$(corpus)/train) | $(BIN)/wav2mel -m $(call quote,$(counter_base)) | \
		$(BIN)/crnn-learn -m $(call quote,$(counter_base)) --store \
		-o $(call quote,$(BUILD)/$(basename $(notdir $(counter_base))).counter)
