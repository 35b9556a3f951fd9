- rule:
    name: C001
    message: This line is over 160 characters. Break it where a space would not show.
    flags: re.M
    patterns:
      - '^.{161,}$'
