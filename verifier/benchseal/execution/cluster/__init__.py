"""Run sandboxes on Dask workers. Attempts, clocks, the gateway and the record all stay on the driver."""
