// Package topology has only tests. They run the product on a real Sentinel set and a real Cluster.
package topology
