# awk -f geometry.awk STRONG EMBEDDING: the embedding's mean norm, and its mean angle in degrees to
# the frame before, at onsets, at offsets, within events and in the background.
BEGIN { FS = "\t" }
FNR == 1 { next }
NR == FNR {
    if ($2 != "") { n = ++events[$1]; onset[$1, n] = $2; offset[$1, n] = $3 }
    next
}
{
    clip = $1
    sub(/.*\//, "", clip)
    middle = ($2 + $3) / 2
    active = square = product = 0
    for (n = 1; n <= events[clip]; n++)
        active += onset[clip, n] <= middle && middle < offset[clip, n]
    for (i = 4; i <= NF; i++) { square += $i * $i; product += $i * z[i]; z[i] = $i }
    if (clip == clip_before) {
        kind = active > active_before ? "onset" : active < active_before ? "offset" : \
            active ? "event" : "background"
        cross = square * square_before - product * product
        frames[kind]++
        norms[kind] += sqrt(square)
        angles[kind] += atan2(sqrt(cross > 0 ? cross : 0), product) * 45 / atan2(1, 1)
    }
    clip_before = clip; active_before = active; square_before = square
}
END {
    split("onset offset event background", kinds, " ")
    for (k = 1; k <= 4; k++) {
        kind = kinds[k]
        if (!frames[kind]) continue
        printf "norm_%s\t%.4f\n", kind, norms[kind] / frames[kind]
        printf "angle_%s\t%.4f\n", kind, angles[kind] / frames[kind]
    }
}
