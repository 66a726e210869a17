# Tests of src/policy, which need no server.
#
#   make check     run them under the address and undefined-behaviour sanitizers
#   make figures   print the simulated fleets' figures, as means over SEEDS runs; ONLY=word picks fleets
#   make search    look for tricks that pay, for far longer than the test does
#   make bench     time refusals and decisions

BUILD ?= ../../build/policy
SRC ?= ../../src
SEEDS ?= 20
TRIALS ?= 2000

STRICT = -std=c99 -D_XOPEN_SOURCE=700 -Wall -Wextra -Werror -Wdeclaration-after-statement -Wmissing-prototypes -I$(SRC)
CHECKED = -O1 -g -fsanitize=address,undefined,float-cast-overflow,float-divide-by-zero -fno-sanitize-recover=all

POLICY := $(notdir $(basename $(wildcard $(SRC)/policy/*.c)))
SIMULATION = events fleet outcome random scenarios schemes simulation
TESTS := $(basename $(wildcard *_test.c)) check desk

vpath %.c $(SRC)/policy

.PHONY: check figures search bench clean

check: $(BUILD)/policy_test
	@$<

figures: $(BUILD)/figures
	@$< $(SEEDS) '$(ONLY)'

search: $(BUILD)/search
	@$< $(TRIALS)

bench: $(BUILD)/decision_bench
	@$<

clean:
	rm -rf $(BUILD)

$(BUILD)/policy_test: $(patsubst %,$(BUILD)/checked/%.o,$(TESTS) $(SIMULATION) $(POLICY))
	@$(CC) $(CHECKED) -o $@ $^ -lm

$(BUILD)/figures $(BUILD)/search: $(BUILD)/%: $(BUILD)/fast/%.o $(patsubst %,$(BUILD)/fast/%.o,$(SIMULATION) $(POLICY))
	@$(CC) -o $@ $^ -lm

$(BUILD)/decision_bench: $(patsubst %,$(BUILD)/fast/%.o,decision_bench random $(POLICY))
	@$(CC) -o $@ $^ -lm

$(BUILD)/checked/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(STRICT) $(CHECKED) -MMD -MP -c -o $@ $<

$(BUILD)/fast/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(STRICT) -O2 -g -MMD -MP -c -o $@ $<

-include $(wildcard $(BUILD)/*/*.d)
