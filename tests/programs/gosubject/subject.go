package main

import (
	"fmt"
	"os"
	"time"
)

type Point struct{ x, y int }

func total(count, rate int) int {
	acc := 0 // first of total
	for price := 1; price <= count; price++ {
		acc += price * rate // loop
	}
	return acc // return
}

func look() int {
	point := Point{3, 4}
	pointer := &point
	ages := map[string]int{"ann": 30}
	big := make([]int, 1000000)
	for i := range big {
		big[i] = i
	}
	return pointer.x + big[0] + ages["ann"] // look
}

func crash(depth int) {
	panic("boom") // crash
}

func spin() {
	ticks := 0
	fmt.Println("spinning")
	for {
		ticks += 1 // spin
		time.Sleep(5 * time.Millisecond)
	}
}

func main() {
	switch append(os.Args, "")[1] {
	case "look":
		look()
	case "crash":
		crash(7)
	case "spin":
		spin()
	case "ask":
		var name string
		fmt.Print("name? ")
		fmt.Scan(&name)
		fmt.Println("hello", name, os.Getenv("GREETING"), os.Args[2])
	}
	result := total(6, 2)         // call
	fmt.Println("result", result) // after
	os.Exit(3)
}
