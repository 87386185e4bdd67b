# What every filter sets up before it starts.
load common

@test "OMP_PROC_BIND pins no thread of wav2mel" {
    [[ $(env -u OMP_NUM_THREADS nproc) -gt 1 ]] || skip "there is only one core"
    mkfifo audio
    OMP_PROC_BIND=true wav2mel -j 2 audio >out.mel 3>&- &
    {
        grep -h Cpus_allowed_list /proc/$!/task/*/status | sort -u >masks
        sox -n -r 16000 -t wav - synth 0.1 sine 440 2>/dev/null
    } >audio # it opens once wav2mel runs
    wait $!
    grep Cpus_allowed_list /proc/self/status | cmp - masks
}
