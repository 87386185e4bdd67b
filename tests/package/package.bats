#!/usr/bin/env bats
# The ways of installing that take too long for make test.
load ../cli/common
load ../cli/pipelines

@test "the Debian package holds a working tree and names its libraries" {
    project_make deb
    dpkg-deb --field build/sedpipe_*.deb Depends | grep -q libsndfile1
    dpkg-deb --extract build/sedpipe_*.deb root
    grep -q '^ExecStart="/usr/bin/sedpipe-listen"' root/usr/lib/systemd/system/sedpipe-listen@.service
    works_from "$PWD/root/usr"
}

@test "an installation from a clone outlives the clone" {
    git clone -q "file://$REPO" clone
    env -u MAKEFLAGS make -s -j"$(nproc)" -C clone install PREFIX="$PWD/prefix"
    rm -rf clone
    works_from "$PWD/prefix"
}
