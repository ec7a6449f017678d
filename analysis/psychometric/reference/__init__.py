"""psignifit 4's beta-binomial model, and plain maximum likelihood. No default fit uses them."""
