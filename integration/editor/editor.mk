# The tests in a real editor. The Makefile defines deps.

EDITOR_TESTS = integration/editor
CODE_SERVER_VERSION = 4.114.0
CODE_SERVER = $(EDITOR_TESTS)/.code-server

.PHONY: test-editor

test-editor: deps $(EDITOR_TESTS)/node_modules/.package-lock.json $(CODE_SERVER)/$(CODE_SERVER_VERSION)
	@PACKAGE_LIST=$(EDITOR_TESTS)/packages .ci/install
	go test -count=1 -tags editor ./$(EDITOR_TESTS)

$(EDITOR_TESTS)/node_modules/.package-lock.json: $(EDITOR_TESTS)/package-lock.json | programs
	cd $(EDITOR_TESTS) && npm ci --ignore-scripts --no-audit --no-fund

$(CODE_SERVER)/$(CODE_SERVER_VERSION):
	@command -v micromamba >/dev/null || { echo "The editor tests get code-server from conda-forge. Install micromamba, and run this again." >&2; exit 1; }
	rm -rf $(CODE_SERVER)
	micromamba create --yes --quiet --prefix "$(CURDIR)/$(CODE_SERVER)" --override-channels --channel conda-forge code-server=$(CODE_SERVER_VERSION)
	touch $@
