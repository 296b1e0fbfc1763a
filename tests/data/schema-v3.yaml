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
    key:
      timestamp:
      - '2024-01-10T00:00:00'
      - null
    profile:
      format: pdsurprise.profile
      version: 3
      series: false
      by:
      - shop
      watch:
      - rows
      - repeats
      - relations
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
        columns:
        - name: size
          bins: null
          named: false
        - name: cost
          bins: null
          named: false
        new_columns: true
        new_bins: null
        unlisted:
        - kilos
        - order
        - id
        - paid
        slices:
        - key:
            timestamp:
            - '2024-01-01T00:00:00'
            - null
          date:
            timestamp:
            - '2024-01-01T00:00:00'
            - null
          segments:
          - - north
          - - south
          rows:
          - 80
          - 40
          times:
            first:
              timestamp:
              - '2024-01-01T08:00:00'
              - null
            last:
              timestamp:
              - '2024-01-01T09:59:00'
              - null
            hours: AAAAAAAAAAA8PAAAAAAAAAAAAAAAAAAA
          repeats:
          - 0
          - 120
          - 0
          fingerprint:
            shift: 48
            hashes: 6wM5wQavAYQEjAnOBNQDvgMDOIgO7QS2CrkJrwIpjwNvugaPBewCowPnDfkDKuYEwQGSBokEtAL/CKMCtgHwBIwGowHaAZ4E/wLBAYkG+wLjCpgE8APkAUE4acMC5ALYBpwC5AGzBuEKrAbvAoABKfIJKyBVvgiiAjLWAf8F8QRRngS8ArcJ4gWcCNEHkwq+A3GHHdkDfvkMQqsC/QgIIKQDtQGICMABtwPLBIILkgHRAdwJ0ALjA/8D5QY1pwKGAucBfDzuAqAFwxLbA3LTAdoE+AWcARE=
          pairs:
            columns:
            - size
            - cost
            rows: 120
            strengths: AQA=
            nulls: ''
          columns:
          - name: size
            kind: text
            checksum: 3838313
            repeats:
            - 2
            - 0
            - 118
            hidden: 0
            labels:
            - L
            - S
            digests: ''
            counts: AAEBASgoFBQ=
            shapes: IaCAAlAo
            formats:
            - - x
              - 120
          - name: cost
            kind: number
            checksum: 1274306
            repeats:
            - 40
            - 0
            - 80
            hidden: 0
            sums:
            - 3900
            - 1950
            round:
            - 60
            - 30
            at_greatest: 3
            values:
            - 0
            - 2.5
            - 5
            - 7.5
            - 10
            - 12.5
            - 15
            - 17.5
            - 20
            - 22.5
            - 25
            - 27.5
            - 30
            - 32.5
            - 35
            - 37.5
            - 40
            - 42.5
            - 45
            - 47.5
            - 50
            - 52.5
            - 55
            - 57.5
            - 60
            - 62.5
            - 65
            - 67.5
            - 70
            - 72.5
            - 75
            - 77.5
            - 80
            - 82.5
            - 85
            - 87.5
            - 90
            - 92.5
            - 95
            - 97.5
            counts: AAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQECAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQ==
        - key:
            timestamp:
            - '2024-01-02T00:00:00'
            - null
          date:
            timestamp:
            - '2024-01-02T00:00:00'
            - null
          segments:
          - - north
          - - south
          rows:
          - 80
          - 40
          times:
            first:
              timestamp:
              - '2024-01-02T08:00:00'
              - null
            last:
              timestamp:
              - '2024-01-02T09:59:00'
              - null
            hours: AAAAAAAAAAA8PAAAAAAAAAAAAAAAAAAA
          repeats:
          - 0
          - 120
          - 0
          fingerprint:
            shift: 48
            hashes: BrkHswfeAvIBngV+oAUdXpYFugGbCM4BvQRX1waZCe0FqQPqApYH3wSgAT9nkgXUA9cCyAGgAcoCqAOoCuoKEjCqAu0Etg7AEOkD4wqiCMsEowWEAfoBgwXdDuULQuYG+ALZAQKoBZkImQEnhgaVBD3+A7EBnAPJATIInQGpAs8FiAPNDOsBPBWpAvgBtga/AYYEuQSCAoYC1wGlA+sJ1wLlAo0CRMMQLI0C/Ae3CAeyB9MBmwXCAooCFLcFwwHiEIQBtAP8AZ4CgAyXBmTYAZQJBUG3BbIQ
          pairs:
            columns:
            - size
            - cost
            rows: 120
            strengths: AQA=
            nulls: ''
          columns:
          - name: size
            kind: text
            checksum: 3838313
            repeats:
            - 2
            - 0
            - 118
            hidden: 0
            labels:
            - L
            - S
            digests: ''
            counts: AAEBASgoFBQ=
            shapes: IaCAAlAo
            formats:
            - - x
              - 120
          - name: cost
            kind: number
            checksum: 1274306
            repeats:
            - 40
            - 0
            - 80
            hidden: 0
            sums:
            - 3900
            - 1950
            round:
            - 60
            - 30
            at_greatest: 3
            values:
            - 0
            - 2.5
            - 5
            - 7.5
            - 10
            - 12.5
            - 15
            - 17.5
            - 20
            - 22.5
            - 25
            - 27.5
            - 30
            - 32.5
            - 35
            - 37.5
            - 40
            - 42.5
            - 45
            - 47.5
            - 50
            - 52.5
            - 55
            - 57.5
            - 60
            - 62.5
            - 65
            - 67.5
            - 70
            - 72.5
            - 75
            - 77.5
            - 80
            - 82.5
            - 85
            - 87.5
            - 90
            - 92.5
            - 95
            - 97.5
            counts: AAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQECAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQ==
        - key:
            timestamp:
            - '2024-01-03T00:00:00'
            - null
          date:
            timestamp:
            - '2024-01-03T00:00:00'
            - null
          segments:
          - - north
          - - south
          rows:
          - 80
          - 40
          times:
            first:
              timestamp:
              - '2024-01-03T08:00:00'
              - null
            last:
              timestamp:
              - '2024-01-03T09:59:00'
              - null
            hours: AAAAAAAAAAA8PAAAAAAAAAAAAAAAAAAA
          repeats:
          - 0
          - 120
          - 0
          fingerprint:
            shift: 48
            hashes: 2w2IARjKBU3cBPoHJDiOBkSQAkYpqgEJPqoBiQHoBqsJ1gFCwQPLBcsMjwKPAYsMNZUFwQKeA6ICpgKsBBvdBIMBsQKaCZoCackFkQSDAcYD9gGDAeEHUp8BqgTgAd4KyQHtDuMDZfQCqQydDZkIAqYDxgT2ExUX/weMBKQEhAXxBPwBiwLWBpQCpgvtA70F0wQhiwuqAZEF3QGnAxjPAf0Eiwy6BIQC0QGbC4QCfZsTugRjhQGmAn7YC3+uFaIBnAHaA16gBaUB2gfdBWV0E+UIAg==
          pairs:
            columns:
            - size
            - cost
            rows: 120
            strengths: AQA=
            nulls: ''
          columns:
          - name: size
            kind: text
            checksum: 3838313
            repeats:
            - 2
            - 0
            - 118
            hidden: 0
            labels:
            - L
            - S
            digests: ''
            counts: AAEBASgoFBQ=
            shapes: IaCAAlAo
            formats:
            - - x
              - 120
          - name: cost
            kind: number
            checksum: 1274306
            repeats:
            - 40
            - 0
            - 80
            hidden: 0
            sums:
            - 3900
            - 1950
            round:
            - 60
            - 30
            at_greatest: 3
            values:
            - 0
            - 2.5
            - 5
            - 7.5
            - 10
            - 12.5
            - 15
            - 17.5
            - 20
            - 22.5
            - 25
            - 27.5
            - 30
            - 32.5
            - 35
            - 37.5
            - 40
            - 42.5
            - 45
            - 47.5
            - 50
            - 52.5
            - 55
            - 57.5
            - 60
            - 62.5
            - 65
            - 67.5
            - 70
            - 72.5
            - 75
            - 77.5
            - 80
            - 82.5
            - 85
            - 87.5
            - 90
            - 92.5
            - 95
            - 97.5
            counts: AAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQECAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQ==
        - key:
            timestamp:
            - '2024-01-04T00:00:00'
            - null
          date:
            timestamp:
            - '2024-01-04T00:00:00'
            - null
          segments: []
          rows: []
          columns: []
        - key:
            timestamp:
            - '2024-01-05T00:00:00'
            - null
          date:
            timestamp:
            - '2024-01-05T00:00:00'
            - null
          segments:
          - - north
          - - south
          rows:
          - 80
          - 40
          times:
            first:
              timestamp:
              - '2024-01-05T08:00:00'
              - null
            last:
              timestamp:
              - '2024-01-05T09:59:00'
              - null
            hours: AAAAAAAAAAA8PAAAAAAAAAAAAAAAAAAA
          repeats:
          - 0
          - 120
          - 0
          fingerprint:
            shift: 48
            hashes: 0AjSBOkGRY0G1AekBcMC2AVHgQrVBq0GA6UC3wPyAv8Jf4YCBf0DtAG4C8EBDqYIiwOgAc0F8QPPA2ngA64DEvwB7wFfK4QClwj4CPEI7QghkhCfCuACP4UD7gLrCtEBqgHTDP8IrwECuQdCoAfvAoUH1gKBCb8B/QYUhgHpB70IiQnzASfvAr8CuQW8AssBmAG6AZUGmAGJBaYERuEH6wXgChr/B4YN5QKrBecDL+YB0QO0CN4E1wbPAsIBjgm6AvAB6QfSDCx4/wEhywH0A/wGiwFPBBc=
          pairs:
            columns:
            - size
            - cost
            rows: 120
            strengths: AQA=
            nulls: ''
          columns:
          - name: size
            kind: text
            checksum: 3838313
            repeats:
            - 2
            - 0
            - 118
            hidden: 0
            labels:
            - L
            - S
            digests: ''
            counts: AAEBASgoFBQ=
            shapes: IaCAAlAo
            formats:
            - - x
              - 120
          - name: cost
            kind: number
            checksum: 1274306
            repeats:
            - 40
            - 0
            - 80
            hidden: 0
            sums:
            - 3900
            - 1950
            round:
            - 60
            - 30
            at_greatest: 3
            values:
            - 0
            - 2.5
            - 5
            - 7.5
            - 10
            - 12.5
            - 15
            - 17.5
            - 20
            - 22.5
            - 25
            - 27.5
            - 30
            - 32.5
            - 35
            - 37.5
            - 40
            - 42.5
            - 45
            - 47.5
            - 50
            - 52.5
            - 55
            - 57.5
            - 60
            - 62.5
            - 65
            - 67.5
            - 70
            - 72.5
            - 75
            - 77.5
            - 80
            - 82.5
            - 85
            - 87.5
            - 90
            - 92.5
            - 95
            - 97.5
            counts: AAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQECAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQ==
        - key:
            timestamp:
            - '2024-01-06T00:00:00'
            - null
          date:
            timestamp:
            - '2024-01-06T00:00:00'
            - null
          segments:
          - - north
          - - south
          rows:
          - 80
          - 40
          times:
            first:
              timestamp:
              - '2024-01-06T08:00:00'
              - null
            last:
              timestamp:
              - '2024-01-06T09:59:00'
              - null
            hours: AAAAAAAAAAA8PAAAAAAAAAAAAAAAAAAA
          repeats:
          - 0
          - 120
          - 0
          fingerprint:
            shift: 48
            hashes: 6gK1ApAEDc4C0AmpA/kNogLDES/aBMIBK+wBoAK3AjmUAuUIR+IMxQIzsALxBK8CrRCkAfkI/Qc8oRMTogGWAdoF1gHoAocD4gHPCDb8DNwBggIFI7cH2wL2C2943wS0A/cEoQFBxgMYuQLqAqQFnwHOBWXBBf0D0hD8AyKBDJUBxwYu0QjND2gYjA+rAvkCkgXgAu4BiQTBA/MLzgPOAdECkgJ0Z48EqQOrAbkP5QSfCIYBtAKWBwoBtwHxB/QCO54LSkG2AkyZAokEJosDEIsS
          pairs:
            columns:
            - size
            - cost
            rows: 120
            strengths: AQA=
            nulls: ''
          columns:
          - name: size
            kind: text
            checksum: 3838313
            repeats:
            - 2
            - 0
            - 118
            hidden: 0
            labels:
            - L
            - S
            digests: ''
            counts: AAEBASgoFBQ=
            shapes: IaCAAlAo
            formats:
            - - x
              - 120
          - name: cost
            kind: number
            checksum: 1274306
            repeats:
            - 40
            - 0
            - 80
            hidden: 0
            sums:
            - 3900
            - 1950
            round:
            - 60
            - 30
            at_greatest: 3
            values:
            - 0
            - 2.5
            - 5
            - 7.5
            - 10
            - 12.5
            - 15
            - 17.5
            - 20
            - 22.5
            - 25
            - 27.5
            - 30
            - 32.5
            - 35
            - 37.5
            - 40
            - 42.5
            - 45
            - 47.5
            - 50
            - 52.5
            - 55
            - 57.5
            - 60
            - 62.5
            - 65
            - 67.5
            - 70
            - 72.5
            - 75
            - 77.5
            - 80
            - 82.5
            - 85
            - 87.5
            - 90
            - 92.5
            - 95
            - 97.5
            counts: AAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQECAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQ==
        - key:
            timestamp:
            - '2024-01-07T00:00:00'
            - null
          date:
            timestamp:
            - '2024-01-07T00:00:00'
            - null
          segments:
          - - north
          - - south
          rows:
          - 80
          - 40
          times:
            first:
              timestamp:
              - '2024-01-07T08:00:00'
              - null
            last:
              timestamp:
              - '2024-01-07T09:59:00'
              - null
            hours: AAAAAAAAAAA8PAAAAAAAAAAAAAAAAAAA
          repeats:
          - 0
          - 120
          - 0
          fingerprint:
            shift: 48
            hashes: hQERSB25A6cK1wVJMaIDiAXDBUmgCOwFVXzAAtgCwgwKvwW9CVcewQWAAewCuwaYBO4B1wTrBqQFxAKkAacFgAGqAXieBOwDqwHFBaQBKn37Aq4BJ8gC8weqBlv6A7IGOaQFzgLmCoYG4xFF9QFU4wikFj73Bq4B6QL7CZ8I5xT8AkTJBLYD3gf+AYAEngN81QPwAUO4A+8F3QeZBbkHGPYBigGSA2DSA5oE4gXzAirqA/YC0waVARDSB+0FrQKaAdAB6QGAAl62BLYjlwG6CmSOAw==
          pairs:
            columns:
            - size
            - cost
            rows: 120
            strengths: AQA=
            nulls: ''
          columns:
          - name: size
            kind: text
            checksum: 3838313
            repeats:
            - 2
            - 0
            - 118
            hidden: 0
            labels:
            - L
            - S
            digests: ''
            counts: AAEBASgoFBQ=
            shapes: IaCAAlAo
            formats:
            - - x
              - 120
          - name: cost
            kind: number
            checksum: 1274306
            repeats:
            - 40
            - 0
            - 80
            hidden: 0
            sums:
            - 3900
            - 1950
            round:
            - 60
            - 30
            at_greatest: 3
            values:
            - 0
            - 2.5
            - 5
            - 7.5
            - 10
            - 12.5
            - 15
            - 17.5
            - 20
            - 22.5
            - 25
            - 27.5
            - 30
            - 32.5
            - 35
            - 37.5
            - 40
            - 42.5
            - 45
            - 47.5
            - 50
            - 52.5
            - 55
            - 57.5
            - 60
            - 62.5
            - 65
            - 67.5
            - 70
            - 72.5
            - 75
            - 77.5
            - 80
            - 82.5
            - 85
            - 87.5
            - 90
            - 92.5
            - 95
            - 97.5
            counts: AAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQECAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQ==
        - key:
            timestamp:
            - '2024-01-08T00:00:00'
            - null
          date:
            timestamp:
            - '2024-01-08T00:00:00'
            - null
          segments:
          - - north
          - - south
          rows:
          - 80
          - 40
          times:
            first:
              timestamp:
              - '2024-01-08T08:00:00'
              - null
            last:
              timestamp:
              - '2024-01-08T09:59:00'
              - null
            hours: AAAAAAAAAAA8PAAAAAAAAAAAAAAAAAAA
          repeats:
          - 0
          - 120
          - 0
          fingerprint:
            shift: 48
            hashes: 4APOCqQFjwLpATvPB7EHausDhwKYBPYE4gSBChOEAeUEiwGRD74C2wG1AfUQ7QYiiww/xAifEqgBqwHTAeMElwNkqgGKAT3OCbwB7gLjAlbVB90IuAfkAdIKIsEY5QKTAbIH6waVEM8DcmHIBF7ACvIGUKwI0ATNBXG4ArEBsAGwAVP1Ae8BEowGngvzBtoBKBHGAimCAccFngX5BuQIkQWbAdME0AKPAZEBmwHtAhqjBqABeo8EsQUuvgjuAeoHowE6F8wC6gzGAdMDtgG7AYQD1Qi1Aq0G
          pairs:
            columns:
            - size
            - cost
            rows: 120
            strengths: AQA=
            nulls: ''
          columns:
          - name: size
            kind: text
            checksum: 3838313
            repeats:
            - 2
            - 0
            - 118
            hidden: 0
            labels:
            - L
            - S
            digests: ''
            counts: AAEBASgoFBQ=
            shapes: IaCAAlAo
            formats:
            - - x
              - 120
          - name: cost
            kind: number
            checksum: 1274306
            repeats:
            - 40
            - 0
            - 80
            hidden: 0
            sums:
            - 3900
            - 1950
            round:
            - 60
            - 30
            at_greatest: 3
            values:
            - 0
            - 2.5
            - 5
            - 7.5
            - 10
            - 12.5
            - 15
            - 17.5
            - 20
            - 22.5
            - 25
            - 27.5
            - 30
            - 32.5
            - 35
            - 37.5
            - 40
            - 42.5
            - 45
            - 47.5
            - 50
            - 52.5
            - 55
            - 57.5
            - 60
            - 62.5
            - 65
            - 67.5
            - 70
            - 72.5
            - 75
            - 77.5
            - 80
            - 82.5
            - 85
            - 87.5
            - 90
            - 92.5
            - 95
            - 97.5
            counts: AAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQECAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQ==
        - key:
            timestamp:
            - '2024-01-09T00:00:00'
            - null
          date:
            timestamp:
            - '2024-01-09T00:00:00'
            - null
          segments:
          - - north
          - - south
          rows:
          - 80
          - 40
          times:
            first:
              timestamp:
              - '2024-01-09T08:00:00'
              - null
            last:
              timestamp:
              - '2024-01-09T09:59:00'
              - null
            hours: AAAAAAAAAAA8PAAAAAAAAAAAAAAAAAAA
          repeats:
          - 0
          - 120
          - 0
          fingerprint:
            shift: 48
            hashes: zAlgnwIYA9kLWegDYIIPvAOKCtcQlgTrC8kK4QanAnI1pwWHC5kKyAiIAtwFywGiBNQDjQUy1QW8ApsB6gOHC/MDjgObAUzYA6cDuQLgBpMCjwvsAd4C6wSkAqgGvgH1DJ8CIlFSuAnMAjVspwSbBoYBkgG2CvECDuoEtwbZAQRbGv8FygHsB6kBHhq+AogDb+4FsAltqgO2CcQJtgOrA7sJ7QX7AUviAusB6wanAbUFtAO9AbkBU5oE1AWwAr4C2wjNB1+eAdcC/gH9FcQCngdPoQXoAg==
          pairs:
            columns:
            - size
            - cost
            rows: 120
            strengths: AQA=
            nulls: ''
          columns:
          - name: size
            kind: text
            checksum: 3838313
            repeats:
            - 2
            - 0
            - 118
            hidden: 0
            labels:
            - L
            - S
            digests: ''
            counts: AAEBASgoFBQ=
            shapes: IaCAAlAo
            formats:
            - - x
              - 120
          - name: cost
            kind: number
            checksum: 1274306
            repeats:
            - 40
            - 0
            - 80
            hidden: 0
            sums:
            - 3900
            - 1950
            round:
            - 60
            - 30
            at_greatest: 3
            values:
            - 0
            - 2.5
            - 5
            - 7.5
            - 10
            - 12.5
            - 15
            - 17.5
            - 20
            - 22.5
            - 25
            - 27.5
            - 30
            - 32.5
            - 35
            - 37.5
            - 40
            - 42.5
            - 45
            - 47.5
            - 50
            - 52.5
            - 55
            - 57.5
            - 60
            - 62.5
            - 65
            - 67.5
            - 70
            - 72.5
            - 75
            - 77.5
            - 80
            - 82.5
            - 85
            - 87.5
            - 90
            - 92.5
            - 95
            - 97.5
            counts: AAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQECAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQ==
        - key:
            timestamp:
            - '2024-01-10T00:00:00'
            - null
          date:
            timestamp:
            - '2024-01-10T00:00:00'
            - null
          segments:
          - - north
          - - south
          rows:
          - 80
          - 40
          times:
            first:
              timestamp:
              - '2024-01-10T08:00:00'
              - null
            last:
              timestamp:
              - '2024-01-10T09:59:00'
              - null
            hours: AAAAAAAAAAA8PAAAAAAAAAAAAAAAAAAA
          repeats:
          - 0
          - 120
          - 0
          fingerprint:
            shift: 48
            hashes: wgGTAdoIngHWC/gTggmZA7sCjgFDPY8BugNn7wjWCPYOf/kE1AGODs0E5wPQAaMJ3QJjxgjtC8gC7AKSBiLGArYE1AIBpQEs5gbnCPkQtBJs2QJl0wi7CKsFlwHiA/8HxgxpqQL8Bkky3gHrA/YC/AJJrgNzoQOcAiP2CakClQOPDMEB5wHfBeQC3gfgAZ8aPeoDaFYHugH1AUKOB8sBqAKeBOUGD2uRBeADsgJzYEdkzwG+BvUGzQHLA9kFtgHUBpIEqgNB/wK6BScJnwmnAsEB
          pairs:
            columns:
            - size
            - cost
            rows: 120
            strengths: AQA=
            nulls: ''
          columns:
          - name: size
            kind: text
            checksum: 3838313
            repeats:
            - 2
            - 0
            - 118
            hidden: 0
            labels:
            - L
            - S
            digests: ''
            counts: AAEBASgoFBQ=
            shapes: IaCAAlAo
            formats:
            - - x
              - 120
          - name: cost
            kind: number
            checksum: 1274306
            repeats:
            - 40
            - 0
            - 80
            hidden: 0
            sums:
            - 3900
            - 1950
            round:
            - 60
            - 30
            at_greatest: 3
            values:
            - 0
            - 2.5
            - 5
            - 7.5
            - 10
            - 12.5
            - 15
            - 17.5
            - 20
            - 22.5
            - 25
            - 27.5
            - 30
            - 32.5
            - 35
            - 37.5
            - 40
            - 42.5
            - 45
            - 47.5
            - 50
            - 52.5
            - 55
            - 57.5
            - 60
            - 62.5
            - 65
            - 67.5
            - 70
            - 72.5
            - 75
            - 77.5
            - 80
            - 82.5
            - 85
            - 87.5
            - 90
            - 92.5
            - 95
            - 97.5
            counts: AAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQECAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgICAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQ==
  options:
    check_name: psi
    ignore_na: false
