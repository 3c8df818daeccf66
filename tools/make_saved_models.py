"""Write the small SavedModels that the tests read. Run it with TensorFlow's Python:

python tools/make_saved_models.py tests/samples
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
WEIGHTS = np.arange(600, dtype=np.float32).reshape(200, 3)


def second_version(folder):
    """Sliced weights in several shards, a counter, tables from a file and from the checkpoint, and aliases."""
    model = tf.Module()
    model.weights, model.calls = tf.Variable(WEIGHTS), tf.Variable(10)
    lines = tf.lookup.TextFileInitializer("words.txt", tf.string, -2, tf.int64, -1)
    model.numbers = tf.lookup.StaticHashTable(lines, -1)
    model.prices = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, 0.0)
    model.prices.insert(np.int64([0, 2]), [0.5, 2.5])

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)])
    def rows(ids):
        return {"rows": tf.gather(model.weights, ids)}

    @tf.function(input_signature=[tf.TensorSpec([], tf.int32)])
    def count(times):
        for _ in tf.range(times):
            model.calls.assign_add(1)
        return {"calls": model.calls + 0}

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def price(words):
        return {"prices": model.prices.lookup(model.numbers.lookup(words))}

    options = tf.saved_model.SaveOptions(experimental_sharding_callback=tf.train.experimental.MaxShardSizePolicy(2000))
    tf.saved_model.save(model, folder, {"count": count, "price": price, "rows": rows, "serving_default": rows}, options)


def first_version(folder):
    """A partitioned variable, a reference variable that is written, `cond`, `map_fn`, and a second graph."""
    v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.variable_scope("", use_resource=False), v1.Session() as session:
        ids = v1.placeholder(tf.int32, [None], "ids")
        first, parts = v1.constant_initializer(WEIGHTS[:100]), v1.fixed_size_partitioner(2)
        weights = v1.get_variable("weights", [200, 3], initializer=first, partitioner=parts)
        total = v1.get_variable("total", initializer=100)
        found = v1.nn.embedding_lookup(weights, ids, "div")
        sums = tf.map_fn(lambda row: tf.cond(row[0] > 0, lambda: tf.reduce_sum(row), lambda: -1.0), found)
        with tf.control_dependencies([v1.assign_add(total, tf.size(ids))]):
            signature = v1.saved_model.predict_signature_def({"ids": ids}, {"sums": sums, "total": total * 1})
        session.run(v1.global_variables_initializer())
        list(weights)[1].load(WEIGHTS[100:], session)
        builder = v1.saved_model.Builder(folder)
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature})
        lookup = v1.saved_model.predict_signature_def({"ids": ids}, {"rows": found})
        builder.add_meta_graph(["serve", "gpu"], {"lookup": lookup})
        builder.save()


def keras_object(folder):
    """A Keras 3 model that was saved as any other object is, and not exported."""
    model = tf.keras.Sequential([tf.keras.Input([2]), tf.keras.layers.Dense(3, use_bias=False)])
    model.set_weights([WEIGHTS[:2]])
    tf.saved_model.save(model, folder)


def main():
    samples = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        Path("words.txt").write_bytes(b"fig\r\nplum\r\npear\r\n")
        for write in (first_version, second_version, keras_object):
            write(name := write.__name__)
            strip(Path(name))
            shutil.copytree(name, samples / name, dirs_exist_ok=True)


def strip(folder):
    """Leave out what only Python's loader and other tools read."""
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    (folder / "fingerprint.pb").unlink(missing_ok=True)
    model = SavedModel.FromString((folder / "saved_model.pb").read_bytes())
    for graph in model.meta_graphs:
        if graph.HasField("object_graph_def"):
            graph.object_graph_def.Clear()
        graph.meta_info_def.ClearField("stripped_op_list")
        graph.graph_def.ClearField("debug_info")
    (folder / "saved_model.pb").write_bytes(model.SerializeToString(deterministic=True))


if __name__ == "__main__":
    main()
