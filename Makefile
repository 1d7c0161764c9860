# Each target first sets up whatever it needs. See docs/development.md.
PYTHON ?= python3
# 3.11 gets Blender 4.5 and 3.13 gets 5.2. Left empty, it is whichever is found.
PYTHON_VERSION ?=
VENV ?= .venv$(if $(PYTHON_VERSION),-$(PYTHON_VERSION))
LINT_VENV ?= .venv-lint
ARGS ?=

BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
RUN := $(VENV)/$(BIN)/python
LINT := $(LINT_VENV)/$(BIN)/python

.PHONY: demo test test-fields test-blenders test-scripts test-window test-presets tutorial lint format tiles extension
.PHONY: test-languages test-windows test-live bench bench-shipping bench-derivatives survey
.PHONY: set-up-engine set-up-blender set-up-tests set-up-lint set-up-window

demo: set-up-engine
	$(RUN) -m shadeloom bake sphere --material rusty_paint --size 1024 -o out/demo.glb

test: set-up-tests
	$(RUN) -m pytest $(ARGS)

# The oldest Blender that the zip accepts, the newest of its series, the LTS and the newest of all.
BLENDERS ?= 4.2.0 4.2.23 4.5.18 5.2.6
BLENDER_TESTS ?= tests/packaging/test_extension_zip.py tests/addon tests/nodes tests/textures \
	tests/scene_kernels
test-blenders: $(addprefix test-bpy-,$(BLENDERS))
test-bpy-%: set-up-bpy-%
	.venv-bpy-$*/$(BIN)/python -m pytest $(BLENDER_TESTS) $(ARGS)
set-up-bpy-%:
	@$(PYTHON) tools/set_up.py bpy .venv-bpy-$* $*

# Under Wine: the tests that need no Linux compiler or browser, the zip, and then FXC.
WINE = $(RUN) tools/wine.py -m pytest
WINDOWS_TESTS ?= $(addprefix tests/,runtime files loading cli batch faults geometry plan gltf \
	shipping bake masks graphs fields tiles preview scene_kernels packaging/test_extension_zip.py)
test-windows: export SHADELOOM_ZIPS = build/windows
test-windows: set-up-tests
	$(RUN) tools/build_extension.py --platform windows-x64 --output $(SHADELOOM_ZIPS)
	$(RM) -r build/passes
	$(WINE) -p wine.pass_recorder $(WINDOWS_TESTS) $(ARGS)
	$(WINE) tests/wine/fxc_session.py $(ARGS)

test-scripts: set-up-tests
	$(RUN) tests/targets/random_scripts.py $(or $(ARGS),0 10000)

test-window: set-up-tests set-up-window
	$(RUN) -m pytest tests/window/window_session.py $(ARGS)

tutorial: set-up-tests set-up-window
	$(RUN) -m pytest tests/window/tutorial_session.py $(ARGS)

lint: set-up-lint
	$(LINT) -m ruff check .
	$(LINT) -m ruff format --check .
	$(LINT) tools/check_types.py

format: set-up-lint
	$(LINT) -m ruff check --fix-only .
	$(LINT) -m ruff format .

test-languages: export SHADELOOM_ALL_LANGUAGES = 1
test-languages: set-up-tests
	$(RUN) -m pytest tests/live tests/targets/test_engine_languages.py \
		tests/engines/test_live_languages.py tests/engines/test_custom_nodes.py $(ARGS)

test-presets: export EVERY_PRESET = 1
test-presets: set-up-tests
	$(RUN) -m pytest tests/presets $(ARGS)

test-live: set-up-tests
	$(RUN) -m pip install --quiet --upgrade --target build/materialx -c constraints.txt MaterialX
	$(RUN) -m pytest tests/engines/every_material.py -s $(ARGS)

test-fields: export EVERY_WIDTH = 1
test-fields: set-up-tests
	$(RUN) -m pytest tests/fields $(ARGS)

tiles: set-up-tests
	$(RUN) tools/check_tiles.py $(ARGS)

bench: set-up-tests
	$(RUN) benchmarks/run.py $(ARGS)

bench-shipping: set-up-tests
	$(RUN) benchmarks/shipping.py $(ARGS)

bench-derivatives: set-up-tests
	$(RUN) benchmarks/derivatives.py $(ARGS)

test-live bench-shipping bench-derivatives survey: export SHADELOOM_CORPUS ?= ../shared/corpus
survey: set-up-tests
	$(RUN) benchmarks/survey.py $(ARGS)

extension: set-up-blender
	$(RUN) tools/build_extension.py $(ARGS)

set-up-engine set-up-blender set-up-tests: set-up-%:
	@$(PYTHON) tools/set_up.py $* $(VENV) $(PYTHON_VERSION)

set-up-lint:
	@$(PYTHON) tools/set_up.py lint $(LINT_VENV)

set-up-window:
	@$(PYTHON) tools/set_up.py window
