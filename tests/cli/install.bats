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
    make -snB -C "$REPO" install >commands
    make -snB -C sedpipe-*/ install | diff commands -
}

@test "a missing library is named as a package" {
    # shellcheck disable=SC2016
    printf '#!/bin/sh\n[ "$2" != soxr ] && exec pkg-config "$@"\n' >pkg-config
    chmod +x pkg-config
    run ! project_make PKG_CONFIG="$PWD/pkg-config" "$PWD/build/libsedpipe.a"
    [[ ${lines[0]} == *'apt-get install libsoxr-dev' && ! -e build/obj ]]
}

@test "OpenBLAS is found without a .pc file" {
    printf '#!/bin/sh\ncase "$*" in *openblas*) exit 1 ;; esac; exec pkg-config "$@"\n' >pkg-config
    chmod +x pkg-config
    project_make PKG_CONFIG="$PWD/pkg-config" "$PWD/build/obj/lib/kernel/blas.o"
    run -0 project_make PKG_CONFIG="$PWD/pkg-config" -n "$PWD/build/tests/muon_test"
    [[ ${lines[-1]} == *' -lsndfile '*' -lopenblas '* ]]
}

@test "a compiler, Make or libsndfile that is too old is named" {
    printf '#!/bin/sh\nexec gcc -U__GNUC__ -D__GNUC__=9 "$@"\n' >old-gcc
    printf '#!/bin/sh\ncase "$*" in *atleast*) exit 1 ;; esac; exec pkg-config "$@"\n' >pkg-config
    chmod +x old-gcc pkg-config
    run -2 project_make CC="$PWD/old-gcc" "$PWD/build/libsedpipe.a"
    [[ ${lines[0]} == *'gcc 10'* ]]
    run -2 project_make PKG_CONFIG="$PWD/pkg-config" "$PWD/build/libsedpipe.a"
    [[ ${lines[0]} == *'libsndfile 1.1.0'* ]]
    run -2 project_make MAKE_VERSION=4.1 help
    [[ ${lines[0]} == *'GNU Make 4.2'* && ! -e build/obj ]]
}

@test "make clean removes no folder but a build's" {
    mkdir data
    run -2 project_make clean BUILD="$PWD/data"
    [[ $output == *'not a build folder'* && -d data ]]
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
