plans:
  - name: public
    anonymous: true
    rules:
      - {name: minute, limit: 60, window: 1m, per: ip}
      - {name: hour, limit: 1000, window: 1h, per: ip}
