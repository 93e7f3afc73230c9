// Package recovery keeps Redis in step with MySQL, and brings it back after it has lost data.
//
// An epoch is one unbroken life of a stream's data in Redis. When one ends, every API takes these steps:
//
//  1. Its epochWatcher notices, and the first API to notice begins a new epoch.
//  2. It hands back to the stream the orders that its Tracker remembers and MySQL lacks.
//  3. It confirms that in its row of tb_api_instance, the table that this package owns.
//  4. Once every API has confirmed and the workers have stored those orders, Upkeep has the Loader rebuild each sale.
//
// docs/architecture.md explains why this loses and doubles nothing.
package recovery
