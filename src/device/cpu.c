#include "device/cpu.h"

#include <omp.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LINE = 256 };

static void dismiss_threads(void)
{
    (void)omp_pause_resource_all(omp_pause_soft);
}

/* With GCC's OpenMP, a forked child would wait for ever for its parent's threads. */
__attribute__((constructor)) static void prepare_for_forks(void)
{
    (void)pthread_atfork(dismiss_threads, NULL, NULL);
}

bool dk_cpu_has(dk_isa isa)
{
#ifdef __x86_64__
    if (isa == DK_AVX512)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
    if (isa == DK_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return isa == DK_BASELINE;
}

int dk_cpu_lanes(dk_isa isa)
{
    return 8 >> isa;
}

const char *dk_cpu_name(dk_isa isa)
{
    static const char *const names[DK_ISAS] = {"cpu:avx512", "cpu:avx2", "cpu:baseline"};
    return names[isa];
}

/* What follows `key` on the first line of a kernel's file that starts with it, or "". */
static const char *look_up(const char *path, const char *key, char line[LINE])
{
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, LINE, file))
        found = strncmp(line, key, strlen(key)) == 0;
    if (file)
        (void)fclose(file);
    if (!found)
        return "";
    line[strcspn(line, "\n")] = '\0';
    return line + strlen(key) + strspn(line + strlen(key), " \t:");
}

static size_t physical_memory(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

void dk_cpu_describe(dk_isa isa, dk_device *device)
{
    char line[LINE];
    const char *model = look_up("/proc/cpuinfo", "model name", line);
    *device = (dk_device){.units = omp_get_max_threads(), .memory = physical_memory()};
    (void)snprintf(device->name, sizeof device->name, "%s", dk_cpu_name(isa));
    (void)snprintf(device->model, sizeof device->model, "%s", *model ? model : "CPU");
}

/* The tightest limit of the process's control group and those above it, as batch systems set. */
static size_t group_limit(void)
{
    char group[LINE], line[LINE], path[2 * LINE];
    (void)snprintf(group, sizeof group, "%s", look_up("/proc/self/cgroup", "0::", line));
    size_t limit = SIZE_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        (void)snprintf(path, sizeof path, "/sys/fs/cgroup%s/memory.max", group);
        const size_t bytes = strtoull(look_up(path, "", line), NULL, 10);
        if (bytes > 0 && bytes < limit)
            limit = bytes;
    }
    return limit;
}

size_t dk_cpu_available_memory(void)
{
    char line[LINE];
    const size_t reported =
        1024 * strtoull(look_up("/proc/meminfo", "MemAvailable", line), NULL, 10);
    const size_t available = reported > 0 ? reported : physical_memory(), limit = group_limit();
    return available < limit ? available : limit;
}

double dk_cpu_seconds(void)
{
    return omp_get_wtime();
}
