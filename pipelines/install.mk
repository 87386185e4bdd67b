# Installation and packages. Filters and pipelines find the rest relative to themselves, so the
# folders below PREFIX are fixed, and an installed tree can be moved. Only the systemd unit
# holds PREFIX.
PREFIX ?= /usr/local
DEB_MAINTAINER ?= sedpipe developers

DESTINATION = $(call quote,$(DESTDIR)$(PREFIX))
UNIT := sedpipe-listen@.service
COMPLETIONS := share/bash-completion/completions
MAN_PAGES := $(wildcard man/*.[1-9])
man_folder = share/man/man$(subst .,,$(suffix $(1)))

# These need the sources.
CHECKOUT_ONLY := arm.mk bench.mk fuzz.mk import.mk install.mk learn.mk model.mk model/% \
	packages.mk results.mk results/% slurm.mk
SHARED_FILES = $(filter-out $(addprefix pipelines/,$(CHECKOUT_ONLY) completion.bash installed.make $(UNIT)), \
	$(shell find $(wildcard models pipelines) -type f))

define install_file
	@install -d $(DESTINATION)/$(dir $(2))
	@install -m $$([[ -x $(1) ]] && echo 755 || echo 644) $(1) $(DESTINATION)/$(2)

endef

# Calls $(1) with each installed file's source and its place below PREFIX.
each_installed = \
	$(foreach file,$(FILTERS),$(call $(1),$(file),bin/$(notdir $(file))) \
		$(call $(1),pipelines/completion.bash,$(COMPLETIONS)/$(notdir $(file)))) \
	$(foreach file,$(MAN_PAGES),$(call $(1),$(file),$(call man_folder,$(file))/$(notdir $(file)))) \
	$(foreach file,$(SHARED_FILES),$(call $(1),$(file),share/sedpipe/$(file))) \
	$(foreach file,$(wildcard README.md),$(call $(1),$(file),share/doc/sedpipe/$(file))) \
	$(call $(1),pipelines/$(UNIT),lib/systemd/system/$(UNIT)) \
	$(call $(1),pipelines/installed.make,share/sedpipe/Makefile)
installed_name = $(DESTINATION)/$(2)

.PHONY: install uninstall dist deb
install: $(FILTERS) ## install below PREFIX=/usr/local, within DESTDIR if that is set
	$(call each_installed,install_file)
	@unit=$$(<pipelines/$(UNIT)); bin=$(call quote,$(subst %,%%,$(PREFIX))/bin/); \
	printf '%s\n' "$${unit%%/usr/bin/*}$$bin$${unit#*/usr/bin/}" >$(DESTINATION)/lib/systemd/system/$(UNIT)
	@echo installed below $(DESTINATION)

uninstall: ## remove what make install put there
	@rm -f $(call each_installed,installed_name)
	@find $(DESTINATION)/share/{,doc/}sedpipe -type d -empty -delete 2>/dev/null || true

DIST := sedpipe-$(VERSION)
dist: ## pack the sources as build/sedpipe-VERSION.tar.gz
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/$(DIST).tar.gz --sort=name --owner=0 --group=0 --exclude=__pycache__ \
		--transform='s|^|$(DIST)/|S' \
		$(wildcard Makefile README.md .ci .clang-* .gitignore .ruff.toml) \
		$(wildcard filters lib man models pipelines tests)

# dpkg-shlibdeps wants a debian/control beside the tree that it examines.
DEB_TREE := $(BUILD)/deb/debian/sedpipe
deb: $(FILTERS) ## make a Debian package in build/
	@command -v dpkg-shlibdeps >/dev/null || $(call stop_for_packages,dpkg-dev)
	rm -rf $(BUILD)/deb
	@$(MAKE) --no-print-directory install DESTDIR=$(DEB_TREE) PREFIX=/usr
	strip $(DEB_TREE)/usr/bin/*
	gzip -9n $(DEB_TREE)/usr/share/man/*/*
	@install -d $(DEB_TREE)/DEBIAN
	@touch $(BUILD)/deb/debian/control
	@cd $(BUILD)/deb; libraries=$$(dpkg-shlibdeps -O --warnings=0 debian/sedpipe/usr/bin/*); \
	printf '%s\n' 'Package: sedpipe' 'Version: $(VERSION)' \
		"Architecture: $$(dpkg --print-architecture)" \
		$(call quote,Maintainer: $(DEB_MAINTAINER)) \
		"Installed-Size: $$(du -sk debian/sedpipe | cut -f 1)" \
		"Depends: $${libraries#*=}, make" 'Recommends: alsa-utils, man-db' \
		'Suggests: bash-completion, curl, ffmpeg, mosquitto-clients, sox' \
		'Section: sound' 'Priority: optional' \
		'Description: sound event detection as Unix filters' \
		' Detects, trains and scores, with small programs that pass frames over pipes.' \
		>debian/sedpipe/DEBIAN/control
	dpkg-deb --root-owner-group -Zgzip --build $(DEB_TREE) $(BUILD)

.PHONY: test-package
test-package: $(FILTERS) ## test the Debian package, and an installation from a fresh clone
	SEDPIPE_BIN=$(call quote,$(abspath $(BIN))) bats tests/package
