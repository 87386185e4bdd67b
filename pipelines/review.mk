# The assembler puts the review page's HTML, CSS and JavaScript into events-report, and the
# compiler's list of dependencies does not see that.
$(BUILD)/obj/lib/review/page.o: $(wildcard lib/review/page/*)
