schema_type: dataframe
api: pandas
columns:
  size:
    checks:
    - name: psi
      reference:
        format: pdsurprise.check
        threshold: 0.1
        alpha: null
        over: null
        profile:
          format: pdsurprise.profile
          version: 1
          series: true
          by: []
          segments: []
          columns:
          - name: null
            bins: null
            nulls_only: false
            shared: true
            references:
            - type: labels
              kind: text
              many: false
              labels:
              - L
              - S
              pooled_counts: []
              rare_labels: 0
              exact: true
              counts:
              - 0.5
              - 0.5
              - 0
              - 0
      options:
        check_name: psi
        ignore_na: false
  coin:
    checks:
    - name: psi
      reference:
        format: pdsurprise.check
        threshold: null
        alpha: null
        over: null
        profile:
          format: pdsurprise.profile
          version: 1
          series: true
          by: []
          segments: []
          columns:
          - name: null
            bins: null
            nulls_only: false
            shared: true
            references:
            - type: distribution
              family: bernoulli
              parameters:
                p: 0.5
      options:
        check_name: psi
        ignore_na: false
checks:
- name: psi
  reference:
    format: pdsurprise.check
    threshold:
    - - size
      - 0.2
    alpha: null
    over: null
    profile:
      format: pdsurprise.profile
      version: 1
      series: false
      by:
      - shop
      segments:
      - - - "Z\xFCrich"
        - 120
      - - - null
        - 5
      columns:
      - name: size
        bins: null
        nulls_only: false
        shared: false
        references:
        - type: labels
          kind: text
          many: false
          labels:
          - L
          - S
          pooled_counts: []
          rare_labels: 0
          exact: false
          counts:
          - 60
          - 60
          - 0
          - 0
        - type: labels
          kind: text
          many: false
          labels:
          - L
          pooled_counts: []
          rare_labels: 0
          exact: false
          counts:
          - 5
          - 0
          - 0
      - name: price
        bins: null
        nulls_only: false
        shared: false
        references:
        - type: numbers
          kind: number
          zone: null
          edges:
          - 2.75
          - 5.75
          - 8.75
          - 9.99
          - 12.5
          - 15.5
          - 18.5
          - 21.5
          own:
          - 9.99
          loose:
          - 9.99
          far:
          - -9.99
          - 38.51
          exact: false
          counts:
          - 0
          - 12
          - 12
          - 12
          - 4
          - 20
          - 11
          - 12
          - 12
          - 12
          - 11
          - 1
          - 1
        - type: numbers
          kind: number
          zone: null
          edges:
          - 24.5
          - 24.75
          - 25
          - 25.25
          - 25.5
          own: []
          loose: []
          far:
          - 24
          - 26
          exact: false
          counts:
          - 0
          - 1
          - 1
          - 1
          - 1
          - 1
          - 0
          - 0
          - 0
      - name: 7
        bins: null
        nulls_only: false
        shared: false
        references:
        - type: numbers
          kind: number
          zone: null
          edges:
          - int: '1152921504606846987'
          - int: '1152921504606846999'
          - int: '1152921504606847011'
          - int: '1152921504606847023'
          - int: '1152921504606847035'
          - int: '1152921504606847047'
          - int: '1152921504606847059'
          - int: '1152921504606847071'
          - int: '1152921504606847083'
          own: []
          loose: []
          far:
          - int: '1152921504606846917'
          - int: '1152921504606847155'
          exact: false
          counts:
          - 0
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 0
          - 0
        - type: numbers
          kind: number
          zone: null
          edges:
          - int: '1152921504606847096'
          - int: '1152921504606847097'
          - int: '1152921504606847098'
          - int: '1152921504606847099'
          - int: '1152921504606847100'
          own: []
          loose: []
          far:
          - int: '1152921504606847094'
          - int: '1152921504606847102'
          exact: false
          counts:
          - 0
          - 1
          - 1
          - 1
          - 1
          - 1
          - 0
          - 0
          - 0
      - name: id
        bins: null
        nulls_only: false
        shared: false
        references:
        - type: labels
          kind: text
          many: true
          labels: []
          pooled_counts: []
          rare_labels: 120
          exact: false
          counts:
          - 10
          - 13
          - 13
          - 11
          - 22
          - 16
          - 7
          - 9
          - 6
          - 13
          - 0
        - type: labels
          kind: text
          many: false
          labels:
          - sha256: cdf36d79e08aabb9
          - sha256: c341505b36113aaf
          - sha256: 5647380838404c8f
          - sha256: f0c2e8ea717819dd
          - sha256: a0e8151fcb4e099a
          pooled_counts: []
          rare_labels: 0
          exact: false
          counts:
          - 1
          - 1
          - 1
          - 1
          - 1
          - 0
          - 0
      - name: at
        bins: null
        nulls_only: true
        shared: false
        references:
        - type: numbers
          kind: instant
          zone: Europe/Paris
          edges:
          - '2024-01-01T10:00:00'
          - '2024-01-01T22:00:00'
          - '2024-01-02T10:00:00'
          - '2024-01-02T22:00:00'
          - '2024-01-03T10:00:00'
          - '2024-01-03T22:00:00'
          - '2024-01-04T10:00:00'
          - '2024-01-04T22:00:00'
          - '2024-01-05T10:00:00'
          own: []
          loose: []
          far:
          - '2023-12-29T12:00:00'
          - '2024-01-08T10:00:00'
          exact: false
          counts:
          - 0
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 0
          - 0
        - type: numbers
          kind: instant
          zone: Europe/Paris
          edges:
          - '2024-01-05T23:00:00'
          - '2024-01-06T00:00:00'
          - '2024-01-06T01:00:00'
          - '2024-01-06T02:00:00'
          - '2024-01-06T03:00:00'
          own: []
          loose: []
          far:
          - '2024-01-05T21:00:00'
          - '2024-01-06T05:00:00'
          exact: false
          counts:
          - 0
          - 1
          - 1
          - 1
          - 1
          - 1
          - 0
          - 0
          - 0
      - name: none
        bins: null
        nulls_only: false
        shared: false
        references:
        - type: missing
          exact: false
          counts:
          - 0
          - 120
        - type: missing
          exact: false
          counts:
          - 0
          - 5
  options:
    check_name: psi
    ignore_na: false
- name: psi
  reference:
    format: pdsurprise.check
    threshold: 0.05
    alpha: null
    over:
      freq: W-SUN
      key: at
      level: null
      closed: right
      label: right
      origin: start_day
      offset: null
    profile:
      format: pdsurprise.profile
      version: 1
      series: false
      by:
      - shop
      segments:
      - - - "Z\xFCrich"
        - 120
      - - - null
        - 5
      columns:
      - name: wait
        bins: null
        nulls_only: false
        shared: false
        references:
        - type: numbers
          kind: duration
          zone: null
          edges:
          - 11000000000
          - 23000000000
          - 35000000000
          - 47000000000
          - 59000000000
          - 71000000000
          - 83000000000
          - 95000000000
          - 107000000000
          own: []
          loose: []
          far:
          - -59000000000
          - 179000000000
          exact: false
          counts:
          - 0
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 12
          - 0
          - 0
        - type: numbers
          kind: duration
          zone: null
          edges:
          - 120000000000
          - 121000000000
          - 122000000000
          - 123000000000
          - 124000000000
          own: []
          loose: []
          far:
          - 118000000000
          - 126000000000
          exact: false
          counts:
          - 0
          - 1
          - 1
          - 1
          - 1
          - 1
          - 0
          - 0
          - 0
  options:
    check_name: psi
    ignore_na: false
