#include "base/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

// A file's first two numbers, with 0 for a missing one, "max" included.
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    char path[2 * PATH_MAX], text[64] = "", *rest;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file && !fgets(text, sizeof text, file))
        text[0] = '\0';
    if (file)
        fclose(file);
    numbers[0] = strtoll(text, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

// A group may use `quota` microseconds in each `period`. Version 2 has both in one file.
static int group_cores(const char *folder, bool version2) {
    long long quota[2], period[2];
    read_numbers(folder, version2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (quota[0] <= 0)
        return INT_MAX;
    if (version2)
        period[0] = quota[1];
    else
        read_numbers(folder, "cpu.cfs_period_us", period);
    return period[0] > 0 ? (int)MIN((quota[0] - 1) / period[0] + 1, INT_MAX) : INT_MAX;
}

// In a container the group's own folder may be missing, and the root stands for it.
static int lineage_cores(const char *root, const char *group, bool version2) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s%s", root, version2 ? "" : "/cpu",
             strcmp(group, "/") == 0 ? "" : group);
    size_t top = strlen(root) + (version2 ? 0 : strlen("/cpu"));
    for (int cores = INT_MAX;; *strrchr(folder, '/') = '\0') {
        int own = group_cores(folder, version2);
        cores = MIN(cores, own);
        if (strlen(folder) <= top)
            return cores;
    }
}

static bool has_cpu_controller(char *list) {
    while (list)
        if (strcmp(strsep(&list, ","), "cpu") == 0)
            return true;
    return false;
}

int cgroup_cores(const char *membership, const char *root) {
    int cores = INT_MAX;
    FILE *file = fopen(membership, "re");
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        char *group = line; // ID:CONTROLLERS:GROUP
        line[strcspn(line, "\n")] = '\0';
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group || *group != '/')
            continue;
        bool version2 = !*controllers;
        if (version2 || has_cpu_controller(controllers)) {
            int own = lineage_cores(root, group, version2);
            cores = MIN(cores, own);
        }
    }
    if (file)
        fclose(file);
    return cores;
}

int usable_cores(void) {
    int cores = 0;
#ifdef CPU_COUNT
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof mask, &mask) == 0)
        cores = CPU_COUNT(&mask);
#endif
    if (cores == 0)
        cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
    int quota = cores > 1 ? cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup") : 1;
    return MAX(1, MIN(cores, quota));
}
