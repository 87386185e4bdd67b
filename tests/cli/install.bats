#!/usr/bin/env bats
# shellcheck disable=SC2034,SC1090
load common
load pipelines

@test "an installed tree works after a move, and uninstall removes every file" {
    project_make install DESTDIR="$PWD/a stage" PREFIX=/opt/s
    cp -r "a stage/opt/s" "it's (a) moved"
    project_make uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/s
    [[ -z $(find "a stage" -type f -o -name sedpipe) ]]
    works_from "$PWD/it's (a) moved"
}

@test "the source archive holds all that the build reads" {
    project_make dist
    tar -xf build/sedpipe-*.tar.gz
    unset MAKEFLAGS
    diff <(make -snB -C "$REPO" install) <(make -snB -C sedpipe-* install)
}

@test "a missing library is named as a package" {
    # shellcheck disable=SC2016
    printf '#!/bin/sh\n[ "$2" != soxr ] && exec pkg-config "$@"\n' >pkg-config
    chmod +x pkg-config
    run ! project_make PKG_CONFIG="$PWD/pkg-config" "$PWD/build/libsedpipe.a"
    [[ ${lines[0]} == *'apt-get install libsoxr-dev' && ! -e build/obj ]]
}

@test "completion offers options, choices and actions" {
    . "$REPO/pipelines/completion.bash"
    _sedpipe crnn-fwd --prec crnn-fwd
    [[ ${COMPREPLY[*]} == --precision ]]
    _sedpipe crnn-fwd '' --precision
    [[ ${COMPREPLY[*]} == 'fp32 fast' ]]
    _sedpipe wav2mel da -p
    [[ ${COMPREPLY[*]} == dacrnn ]]
    COMP_CWORD=1 _sedpipe crnn-model i crnn-model
    [[ ${COMPREPLY[*]} == 'info import' ]]
}
