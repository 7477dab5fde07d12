"""The one tree grower.

A *histogram* holds, for each feature and bin, a *cell* of *channels*: the weight of each class.
A quantity, scaled to t in [0, 1], is two classes of weight w(1 - t) and wt, since Gini on
those is the squared error.

Weights are fixed-point integers. Their sums and differences are exact in any order, so a
histogram can be subtracted or updated any number of times, on any number of threads, with no
drift. Where leaves have a least size, the lowest bits of each weight count the row.

Nodes with many rows are *large*: a team keeps their histograms, each member for its features.
Below them hang *small* subtrees, which one member copies out and finishes alone.
"""
