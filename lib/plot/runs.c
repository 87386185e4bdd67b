#include "plot/runs.h"

#include "base/memory.h"
#include "plot/chart.h"

bool plot_runs(FILE *out, const Runs *runs, const Names *figures, Error *err) {
    size_t systems = runs->systems.count;
    BarChart *charts = allocate(figures->count, sizeof *charts, err);
    Bars *bars = allocate(figures->count, sizeof *bars, err);
    double *numbers = allocate(3 * systems * figures->count, sizeof *numbers, err);
    bool ok = charts && bars && numbers;
    for (int f = 0; ok && f < figures->count; f++) {
        double *means = numbers + 3 * systems * f, *low = means + systems, *high = low + systems;
        for (size_t s = 0; s < systems; s++) {
            Spread spread = runs_spread(runs, (int)s, figures->items[f], NULL);
            means[s] = spread.mean;
            low[s] = spread.mean - spread.deviation;
            high[s] = spread.mean + spread.deviation;
        }
        bars[f] = (Bars){NULL, means, low, high};
        charts[f] = (BarChart){.title = figures->items[f],
                               .value_title = "mean and standard deviation of the runs",
                               .groups = (const char *const *)runs->systems.items,
                               .group_count = (int)systems,
                               .bars = &bars[f],
                               .bars_count = 1};
    }
    if (ok)
        chart_bars(out, charts, figures->count);
    free(charts);
    free(bars);
    free(numbers);
    return ok;
}
