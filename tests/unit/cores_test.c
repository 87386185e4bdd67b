// CPU quotas, read from a folder that stands for /sys/fs/cgroup.
#include <limits.h>
#include <sys/stat.h>

#include "base/cores.h"
#include "folder.h"

static int cores_of(const char *membership) {
    put_file("membership", membership);
    return cgroup_cores("membership", ".");
}

static void the_lowest_quota_above_counts_rounded_up(void **state) {
    (void)state;
    assert_int_equal(mkdir("slice", 0700) | mkdir("slice/job", 0700), 0);
    put_file("slice/job/cpu.max", "max 100000\n");
    assert_int_equal(cores_of("0::/slice/job\n"), INT_MAX);
    put_file("slice/cpu.max", "250000 100000\n");
    assert_int_equal(cores_of("0::/slice/job\n"), 3);
    put_file("slice/job/cpu.max", "10000 100000\n");
    assert_int_equal(cores_of("0::/slice/job\n"), 1);
    assert_int_equal(cores_of("0::/\n"), INT_MAX);
}

static void version_1_in_a_container_has_its_quota_at_the_root(void **state) {
    (void)state;
    const char *membership = "5:cpuset:/x\n4:cpu,cpuacct:/docker/1f\nnonsense\n";
    assert_int_equal(mkdir("cpu", 0700), 0);
    put_file("cpu/cpu.cfs_period_us", "50000\n");
    put_file("cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(cores_of(membership), INT_MAX);
    put_file("cpu/cpu.cfs_quota_us", "200000\n");
    assert_int_equal(cores_of(membership), 4);
    assert_int_equal(cores_of("5:cpuset:/x\n"), INT_MAX);
    assert_int_equal(cgroup_cores("absent", "."), INT_MAX);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, remove_new_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_lowest_quota_above_counts_rounded_up),
        TEST(version_1_in_a_container_has_its_quota_at_the_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
