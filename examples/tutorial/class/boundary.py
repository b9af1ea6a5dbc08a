total = 0
count = 0
while True:
    score = int(input("Score (-1 to stop): "))
    if score == -1:
        break
    total += score
    count += 1
if count == 0:
    print("No scores.")
else:
    print("Average: %.1f" % (total / count))
    if total / count > 60:
        print("Pass")
    else:
        print("Fail")
