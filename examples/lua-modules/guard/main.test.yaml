context:
  tenants: {acme: gold, globex: free}

cases:
  - name: refuses a request without a tenant
    request: {path: /orders}
    expect:
      status: 403
      headers: {content-type: application/problem+json}
      body: '{"title":"unknown tenant"}'
      forwarded: false

  - name: refuses a path outside the plan
    request:
      path: /reports/daily
      headers: {x-tenant-id: globex}
    expect: {status: 402, forwarded: false}

  - name: tells the backend the plan, whatever the client claims
    request:
      path: /orders?page=2
      headers: {x-tenant-id: globex, x-plan: gold}
    expect:
      upstream:
        headers: {x-plan: free}

  - name: keeps the cost from the client
    request:
      path: /reports
      headers: {x-tenant-id: acme}
    upstream:
      headers: {x-internal-cost: 12}
      body: all is well
    expect:
      status: 200
      absentHeaders: [x-internal-cost]
      body: all is well
