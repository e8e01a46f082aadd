# The chart's values for the suite. It deletes some ninety Gateways, and no balancer needs time to notice.
gatewayClass:
  envoyProxy:
    shutdown:
      minDrainDuration: 0s
      drainTimeout: 1s
