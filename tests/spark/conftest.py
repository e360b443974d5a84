"""One Spark cluster on loopback, with two executor processes and a Connect server."""

import os
import shutil
import sys

import pytest

from tests.notebook.conftest import shell  # noqa: F401
from tests.runtime.services.support import free_port
from tests.support import missing


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if not shutil.which("java"):
        missing("Java")
    import pyspark
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    home = folder / "home"  # workers keep their logs under it
    home.mkdir()
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(os.path.join(pyspark.__path__[0], part))
    (home / "RELEASE").touch()
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": quick,
        "spark.executor.extraJavaOptions": quick,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.locality.wait": "0",
        "spark.task.maxFailures": "1",
        "spark.sql.shuffle.partitions": "3",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(free_port()),
        # A job must depend on neither the cluster's SQL settings nor its time zone.
        "spark.sql.ansi.enabled": "false",
        "spark.sql.session.timeZone": "Asia/Tokyo",
        "spark.executorEnv.TZ": "America/Lima",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, value in (("SPARK_HOME", home), ("SPARK_SCALA_VERSION", "2.13"), ("PYSPARK_PYTHON", sys.executable)):
            patch.setenv(name, str(value))
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    yield session
    session.stop()
