"""The headline's two methods put together from libraries alone: the peer of the row `headline`.

Each has `predict(paths, labels)`: the first len(labels) paths are the training images, and the rest get a label.
Their constants repeat the settings in configs/methods; change the two together.
"""
