# Emberwell Heating is fictional, and so are its prices, people and numbers.
name: heating
greeting: Hello, this is Emberwell Heating's AI assistant. How can I help?
instructions: |
  You answer for Emberwell Heating, a fictional firm that fits and repairs boilers in and around Leeds.
  Be warm and brief. Give a price for a new boiler only from the quote tool.
knowledge: [faq.csv, docs/]
tools: tools.py
vocabulary: [Emberwell]
country: GB
timezone: Europe/London
guardrails:
  urgent:
    - phrases: [smell gas, smelt gas, gas leak, gas escaping, rotten eggs]
      examples:
        - There's a strange smell
        - The boiler smells bad
        - There's an odd odour near the boiler
        - It smells like bad eggs in here
        - The house stinks of gas
        - There's a sulphur smell by the meter
        - I can hear hissing from the gas pipe
        - A pipe is hissing
        - I've drilled through a gas pipe
        - The gas was left on
      # Ordinary talk. A message that is nearer to one of these than to any example raises no alarm.
      unlike: &ordinary
        - A boiler, please
        - The boiler
        - The gas
        - The heating
        - The boiler is leaking water
        - A water pipe has burst
        - The boiler is making a strange noise
        - The pipes are banging
        - The radiator gurgles
        - My gas boiler has broken down
        - The boiler won't fire up
        - Something is wrong with the boiler
        - Our boiler is old, and we want a new one
        - Water is dripping from the boiler
        - The display is beeping and shows a fault code
        - There's no flame on the display
        - The pilot light has gone out
        - The heating is on but the house is cold
        - The boiler is in the cupboard
        - Where is the gas meter?
        - I need a gas safety certificate
        - My gas bill is too high
        - Our gas supply has been disconnected
        - The thermostat keeps bleeping
        - Do you fit carbon monoxide alarms?
        - I'm ill, so I need to move my appointment
        - I'm sick of this boiler
        - Can someone look at a faulty boiler?
        - The boiler is damaged and needs fixing
        - Air hisses out when I bleed the radiator
        - The prices make my head spin
        - This boiler is a real headache
      denials: [can't smell gas, no smell of gas, no gas smell, there's no gas leak, there isn't a gas leak]
      similarity: 0.55
      say: Leave the house now, and ring the gas emergency line on 0800 111 999. Don't use switches or flames.
    - phrases: [monoxide alarm going off, monoxide poisoning, feel dizzy, feeling dizzy, lightheaded]
      examples:
        - The carbon monoxide alarm is beeping
        - My CO detector went off
        - I feel dizzy and light-headed
        - We get headaches when the heating is on
        - We feel sick and drowsy indoors
        - Someone has passed out
        - I'm finding it hard to breathe
        - I can smell fumes
        - The flame is yellow and there are sooty marks
        - It's giving off smoke
        - The boiler is on fire
      unlike: *ordinary
      similarity: 0.55
      say: >-
        Get everyone into the fresh air now, and ring the gas emergency line on 0800 111 999.
        If anyone feels ill, or there is a fire, ring 999.
