# The Makefile of an installed sedpipe, for running its pipelines in any folder:
#
#     make -f /usr/share/sedpipe/Makefile detect IN=recordings OUT=results
ROOT := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
BIN := $(abspath $(ROOT)/../../bin)
BUILD ?= build
FILTERS :=

SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
.DELETE_ON_ERROR:
.SUFFIXES:
.DEFAULT_GOAL := help

include $(wildcard $(ROOT)/pipelines/*.mk)
