// How many threads are worth starting.
#pragma once

// The cores that this process may run on, or fewer if its cgroup has a lower CPU quota.
int usable_cores(void);

// The lowest CPU quota, in cores rounded up, of the cgroups that `membership` lists, as
// /proc/self/cgroup does, and of their ancestors below the folder `root`. INT_MAX without one.
int cgroup_cores(const char *membership, const char *root);
