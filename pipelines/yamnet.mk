# Installs Google's YAMNet where `-m yamnet.bin` finds it; see sedpipe-make(7).
unexport FROM CLASSES TO

.PHONY: yamnet
yamnet: $(filter %/crnn-model,$(FILTERS)) ## fetch YAMNet, or take FROM=file, and install yamnet.bin
	@$(foreach name,FROM CLASSES TO,$(name)=$(call quote,$(value $(name)))) \
		bash $(call ours,pipelines/yamnet.sh) $(call quote,$(BIN_PATH))
