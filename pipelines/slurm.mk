.PHONY: test-slurm
test-slurm: $(FILTERS) ## as root, test LAUNCHER=srun on a private one-node Slurm
	@command -v slurmctld slurmd srun munged | awk 'END { exit NR != 4 }' || \
		$(call stop_for_packages,slurmctld slurmd slurm-client munge iproute2)
	SEDPIPE_BIN=$(call quote,$(abspath $(BIN))) \
		unshare --net --uts --pid --fork --kill-child --mount-proc tests/slurm.sh
