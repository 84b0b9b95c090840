"""What `--cluster` costs over a local run on the same files and cores, from start to exit.

python benchmarks/cluster.py DATA [--share 0.1]
"""

import tempfile
from pathlib import Path

import psutil
import pyarrow.parquet
from distributed import LocalCluster

from collection import picture_sets
from measuring import run_mien
from mien.parallel import usable_cores


def cpu_seconds():
    """Of this process, which holds the standing scheduler, and all that it has started."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(member.cpu_times()[:4]) for member in family)


def timed(listing, output, *options):
    used = cpu_seconds()
    run = run_mien("analyze", "--files-from", listing, "-o", output, *options)
    return run.seconds, cpu_seconds() - used, output


def on_a_standing_cluster(listing, output):
    """With Dask's own settings, as a user's cluster would have."""
    with LocalCluster(
        n_workers=usable_cores(),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        return timed(listing, output, "--cluster", cluster.scheduler_address)


def main():
    print(
        "| pictures | run | seconds | overhead | CPU ms a picture | overhead by CPU time "
        "| bytes a row | rows equal |\n|---|---|---|---|---|---|---|---|"
    )
    for name, paths in picture_sets(__doc__, small=10_000, large=3_000):
        with tempfile.TemporaryDirectory() as folder:
            listing = Path(folder, "list")
            listing.write_text("\n".join(paths))
            runs = {
                "no cluster": timed(listing, Path(folder, "a.parquet")),
                "a standing cluster": on_a_standing_cluster(listing, Path(folder, "b.parquet")),
                "`--cluster local`": timed(
                    listing, Path(folder, "c.parquet"), "--cluster", "local"
                ),
            }
            local_seconds, local_cpu, local = runs["no cluster"]
            for label, (seconds, cpu, output) in runs.items():
                table = pyarrow.parquet.read_table(output)
                size = sum(file.stat().st_size for file in list(output.glob("*")) or [output])
                print(
                    f"| {len(paths):,} {name} | {label} | {seconds:.1f} "
                    f"| {seconds / local_seconds - 1:+.0%} | {1000 * cpu / len(paths):.1f} "
                    f"| {cpu / local_cpu - 1:+.0%} | {size / len(table):.0f} "
                    f"| {table.equals(pyarrow.parquet.read_table(local))} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
