"""How rich a class is: Rademacher averages, dichotomies, VC dimension and covering numbers."""
