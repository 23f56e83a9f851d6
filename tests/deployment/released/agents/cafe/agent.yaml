name: cafe
knowledge: [faq.csv]
tools: tools.py
