#!/bin/bash
# Checks that each layer of lib/ includes only itself and layers of a lower rank.
set -euo pipefail

declare -A rank=([base]=0 [stream]=1 [labels]=1 [kernel]=1 [modelfile]=2 [audio]=2 [post]=2
    [score]=2 [text]=3 [import]=3 [nn]=3 [mix]=3 [tune]=4 [evaluate]=3 [plot]=3 [search]=3
    [review]=4 [train]=4 [learn]=5 [service]=5 [cli]=6)
status=0
while IFS=: read -r file included; do
    layer=$(basename "$(dirname "$file")")
    included=${included#*\"}
    if [[ $included != "$layer" ]] && ((rank[$included] >= rank[$layer])); then
        echo "$file: $layer may not include $included" >&2
        status=1
    fi
done < <(grep -o '^#include "[a-z]*' lib/*/*.[ch])
exit "$status"
