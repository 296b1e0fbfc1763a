schema_type: dataframe
api: pandas
columns: {}
checks:
- name: psi
  reference:
    format: pdsurprise.check
    threshold: null
    alpha: null
    over: null
    profile:
      format: pdsurprise.profile
      version: 2
      series: false
      by: []
      segments: []
      watch:
      - rows
      - repeats
      - relations
      columns:
      - name: shop
        bins: null
        nulls_only: false
        shared: true
        references:
        - type: labels
          kind: text
          many: false
          labels:
          - north
          - south
          own: 2
          pooled_counts: []
          rare_labels: 0
          exact: false
          counts:
          - 640
          - 320
          - 0
          - 0
        views:
        - view: commonest
          skipped:
          - 0
          - 1
          counts:
          - - 0
            - 0
            - 960
            - 0
        moves: ''
        slices:
          commonest:
          - 0 0 120 0
          - 0 0 120 0
          - 0 0 120 0
          - 0 0 120 0
          - 0 0 120 0
          - 0 0 120 0
          - 0 0 120 0
          - 0 0 120 0
          values:
          - 80 40 0 0
          - 80 40 0 0
          - 80 40 0 0
          - 80 40 0 0
          - 80 40 0 0
          - 80 40 0 0
          - 80 40 0 0
          - 80 40 0 0
      - name: size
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
          own: 2
          pooled_counts: []
          rare_labels: 0
          exact: false
          counts:
          - 480
          - 480
          - 0
          - 0
        views:
        - view: commonest
          skipped:
          - 0
          - 1
          counts:
          - - 0
            - 0
            - 960
            - 0
        moves: ''
        slices:
          commonest:
          - 0 0 120 0
          - 0 0 120 0
          - 0 0 120 0
          - 0 0 120 0
          - 0 0 120 0
          - 0 0 120 0
          - 0 0 120 0
          - 0 0 120 0
          values:
          - 60 60 0 0
          - 60 60 0 0
          - 60 60 0 0
          - 60 60 0 0
          - 60 60 0 0
          - 60 60 0 0
          - 60 60 0 0
          - 60 60 0 0
      - name: kilos
        bins: null
        nulls_only: false
        shared: true
        references:
        - type: numbers
          kind: number
          zone: null
          whole: true
          edges:
          - 0
          - 1
          - 2
          - 3
          - 4
          - 5
          - 6
          - 7
          - 8
          - 9
          - 10
          - 11
          - 12
          - 13
          - 14
          - 15
          - 16
          - 17
          - 18
          - 19
          - 20
          - 21
          - 22
          - 23
          - 24
          - 25
          - 26
          - 27
          - 28
          - 29
          - 30
          - 31
          - 32
          - 33
          - 34
          - 35
          - 36
          - 37
          - 38
          - 39
          own:
          - 0
          - 1
          - 2
          - 3
          - 4
          - 5
          - 6
          - 7
          - 8
          - 9
          - 10
          - 11
          - 12
          - 13
          - 14
          - 15
          - 16
          - 17
          - 18
          - 19
          - 20
          - 21
          - 22
          - 23
          - 24
          - 25
          - 26
          - 27
          - 28
          - 29
          - 30
          - 31
          - 32
          - 33
          - 34
          - 35
          - 36
          - 37
          - 38
          - 39
          sentinels: []
          loose:
          - 1
          - 2
          - 3
          - 4
          - 5
          - 6
          - 7
          - 8
          - 9
          - 10
          - 11
          - 12
          - 13
          - 14
          - 15
          - 16
          - 17
          - 18
          - 19
          - 20
          - 21
          - 22
          - 23
          - 24
          - 25
          - 26
          - 27
          - 28
          - 29
          - 30
          - 31
          - 32
          - 33
          - 34
          - 35
          - 36
          - 37
          - 38
          - 39
          tolerances:
          - 0.025
          - 0.05
          - 0.07500000000000001
          - 0.1
          - 0.125
          - 0.15000000000000002
          - 0.17500000000000002
          - 0.2
          - 0.225
          - 0.25
          - 0.275
          - 0.30000000000000004
          - 0.325
          - 0.35000000000000003
          - 0.375
          - 0.4
          - 0.42500000000000004
          - 0.45
          - 0.47500000000000003
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          - 0.499
          far:
          - -19
          - 59
          exact: false
          counts:
          - 0
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 24
          - 0
          - 0
          - 0
        views:
        - view: commonest
          skipped: []
          counts:
          - - 24
            - 936
            - 0
            - 0
        moves: ''
        slices:
          commonest:
          - 3 117 0 0
          - 3 117 0 0
          - 3 117 0 0
          - 3 117 0 0
          - 3 117 0 0
          - 3 117 0 0
          - 3 117 0 0
          - 3 117 0 0
          values:
          - 0 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3
            0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0
            3 0 3 0 3 0 3 0 3 0 3 0x3
          - 0 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3
            0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0
            3 0 3 0 3 0 3 0 3 0 3 0x3
          - 0 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3
            0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0
            3 0 3 0 3 0 3 0 3 0 3 0x3
          - 0 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3
            0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0
            3 0 3 0 3 0 3 0 3 0 3 0x3
          - 0 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3
            0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0
            3 0 3 0 3 0 3 0 3 0 3 0x3
          - 0 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3
            0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0
            3 0 3 0 3 0 3 0 3 0 3 0x3
          - 0 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3
            0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0
            3 0 3 0 3 0 3 0 3 0 3 0x3
          - 0 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3
            0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0 3 0
            3 0 3 0 3 0 3 0 3 0 3 0x3
      - name: cost
        bins: null
        nulls_only: false
        shared: true
        references:
        - type: numbers
          kind: number
          zone: null
          whole: false
          edges:
          - 7.5
          - 17.5
          - 27.5
          - 37.5
          - 47.5
          - 57.5
          - 67.5
          - 77.5
          - 87.5
          own: []
          sentinels: []
          loose:
          - 7.5
          - 17.5
          - 27.5
          - 37.5
          - 47.5
          - 57.5
          - 67.5
          - 77.5
          - 87.5
          tolerances:
          - 8.940696716308594e-07
          - 2.086162567138672e-06
          - 3.2782554626464844e-06
          - 4.470348358154297e-06
          - 5.662441253662109e-06
          - 6.854534149169922e-06
          - 8.046627044677734e-06
          - 9.238719940185547e-06
          - 1.043081283569336e-05
          far:
          - -47.5
          - 147.5
          exact: false
          counts:
          - 0
          - 96
          - 96
          - 96
          - 96
          - 96
          - 96
          - 96
          - 96
          - 96
          - 96
          - 0
          - 0
        views:
        - view: commonest
          skipped: []
          counts:
          - - 24
            - 936
            - 0
            - 0
        moves: ''
        slices:
          commonest:
          - 3 117 0 0
          - 3 117 0 0
          - 3 117 0 0
          - 3 117 0 0
          - 3 117 0 0
          - 3 117 0 0
          - 3 117 0 0
          - 3 117 0 0
          values:
          - 0 12 12 12 12 12 12 12 12 12 12 0 0
          - 0 12 12 12 12 12 12 12 12 12 12 0 0
          - 0 12 12 12 12 12 12 12 12 12 12 0 0
          - 0 12 12 12 12 12 12 12 12 12 12 0 0
          - 0 12 12 12 12 12 12 12 12 12 12 0 0
          - 0 12 12 12 12 12 12 12 12 12 12 0 0
          - 0 12 12 12 12 12 12 12 12 12 12 0 0
          - 0 12 12 12 12 12 12 12 12 12 12 0 0
      relations:
      - columns:
        - kilos
        - cost
        groups:
        - - 0
          - 0
          - 0
          - 0
          - 0
          - 0
          - 0
          - 0
          - 0
          - 1
          - 1
          - 1
          - 1
          - 1
          - 1
          - 1
          - 1
          - 2
          - 2
          - 2
          - 2
          - 2
          - 2
          - 2
          - 2
          - 3
          - 3
          - 3
          - 3
          - 3
          - 3
          - 3
          - 3
          - 4
          - 4
          - 4
          - 4
          - 4
          - 4
          - 4
          - 4
          - 5
          - 5
          - 5
          - 5
          - 5
          - 5
          - 5
          - 5
          - 6
          - 6
          - 6
          - 6
          - 6
          - 6
          - 6
          - 6
          - 7
          - 7
          - 7
          - 7
          - 7
          - 7
          - 7
          - 7
          - 8
          - 8
          - 8
          - 8
          - 8
          - 8
          - 8
          - 8
          - 9
          - 9
          - 9
          - 9
          - 9
          - 9
          - 9
          - 9
          - 9
          - 9
          - 10
        - - 0
          - 0
          - 1
          - 2
          - 3
          - 4
          - 5
          - 6
          - 7
          - 8
          - 9
          - 9
          - 10
        slices:
        - 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11
          12 0x12
        - 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11
          12 0x12
        - 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11
          12 0x12
        - 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11
          12 0x12
        - 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11
          12 0x12
        - 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11
          12 0x12
        - 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11
          12 0x12
        - 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11 12 0x11
          12 0x12
      history:
        over:
          freq: D
          key: at
          level: null
          closed: left
          label: left
          origin: start_day
          offset: null
        keep: 28
        keys:
        - timestamp:
          - '2024-01-01T00:00:00'
          - null
        - timestamp:
          - '2024-01-02T00:00:00'
          - null
        - timestamp:
          - '2024-01-03T00:00:00'
          - null
        - timestamp:
          - '2024-01-04T00:00:00'
          - null
        - timestamp:
          - '2024-01-05T00:00:00'
          - null
        - timestamp:
          - '2024-01-06T00:00:00'
          - null
        - timestamp:
          - '2024-01-07T00:00:00'
          - null
        - timestamp:
          - '2024-01-08T00:00:00'
          - null
        rows:
        - '120'
        - '120'
        - '120'
        - '120'
        - '120'
        - '120'
        - '120'
        - '120'
        named: []
        hashed:
        - shop
        - size
        - kilos
        - cost
        - at
        zone: null
        clock:
        - 0x4 120 0x8
        - 0x4 120 0x8
        - 0x4 120 0x8
        - 0x4 120 0x8
        - 0x4 120 0x8
        - 0x4 120 0x8
        - 0x4 120 0x8
        - 0x4 120 0x8
        repeats:
        - 0 120 0
        - 0 120 0
        - 0 120 0
        - 0 120 0
        - 0 120 0
        - 0 120 0
        - 0 120 0
        - 0 120 0
  options:
    check_name: psi
    ignore_na: false
- name: psi
  reference:
    format: pdsurprise.check
    threshold: 0.1
    alpha: null
    over: null
    profile:
      format: pdsurprise.profile
      version: 2
      series: false
      by: []
      segments: []
      watch: []
      columns:
      - name: size
        bins: null
        nulls_only: false
        shared: true
        references:
        - type: labels
          kind: text
          many: false
          labels:
          - S
          - L
          own: 2
          pooled_counts: []
          rare_labels: 0
          exact: false
          counts:
          - 364.5569620253518
          - 346.32911392394453
          - 0
          - 0
        views:
        - view: commonest
          skipped:
          - 0
          - 1
          counts:
          - - 0
            - 0
            - 936
            - 0
      - name: kilos
        bins:
          listed:
          - tuple:
            - 0
          - interval:
            - 1
            - 20
            - left
          - interval:
            - 20
            - 40
            - left
        nulls_only: false
        shared: true
        references:
        - type: listed
          exact: false
          counts:
          - 0
          - 173.16455696197227
          - 537.7215189877898
          - 0
          - 0
        views:
        - view: commonest
          skipped:
          - 0
          counts:
          - - 24
            - 912
            - 0
            - 0
      weighing:
        column: cost
        as: weights
        used: true
  options:
    check_name: psi
    ignore_na: false
